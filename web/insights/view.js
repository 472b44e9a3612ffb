import { may } from "../app/caller.js";
import { t } from "../text/language.js";
import { h } from "../ui/dom.js";
import { heading } from "../ui/sections.js";
import { tabbed } from "../ui/tabs.js";
import { correctionList } from "./corrections.js";
import { curatedList } from "./curated.js";
import { questionLog } from "./log.js";
import { overview } from "./overview.js";

/** @type {import("../ui/tabs.js").Section[]} */
const FOR_ADMINISTRATORS = [
  { name: "overview", title: "Overview", draw: overview },
  { name: "log", title: "Question log", draw: questionLog },
];

/** @type {import("../ui/tabs.js").Section[]} */
const FOR_EDITORS = [
  { name: "curated", title: "Curated answers", draw: curatedList },
  { name: "corrections", title: "Corrections", draw: correctionList },
];

/** @param {import("../app/routes.js").Context} context */
export const insightsView = async (context) =>
  h(
    "div",
    { class: "page" },
    heading(t("Insights"), t("Learn from what people ask, and improve the answers.")),
    await tabbed(context, "insights", [
      [t("Insights"), [...(may("admin") ? FOR_ADMINISTRATORS : []), ...FOR_EDITORS]],
    ]),
  );
