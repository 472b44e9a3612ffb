import { isAdministrator } from "../app/caller.js";
import { link } from "../app/routes.js";
import { t } from "../text/language.js";
import { h } from "../ui/dom.js";
import { heading } from "../ui/sections.js";
import { baseSettings } from "./base.js";
import { chatModelSettings } from "./chat-models.js";
import { keySettings } from "./keys.js";
import { reindexSettings } from "./reindex.js";
import { scheduleSettings } from "./schedule.js";
import { sourceSettings } from "./sources.js";

/** Those that concern the whole service are its administrator's. */
const SECTIONS = /** @type {const} */ ([
  { name: "models", title: "Chat models", draw: chatModelSettings, isOfService: true },
  { name: "base", title: "This base", draw: baseSettings, isOfService: false },
  { name: "sources", title: "Sources", draw: sourceSettings, isOfService: false },
  { name: "schedule", title: "Schedule", draw: scheduleSettings, isOfService: false },
  { name: "reindex", title: "Re-index", draw: reindexSettings, isOfService: false },
  { name: "keys", title: "Keys", draw: keySettings, isOfService: true },
]);

/** @param {import("../app/routes.js").Context} context */
export async function settingsView(context) {
  const sections = SECTIONS.filter(({ isOfService }) => !isOfService || isAdministrator());
  const section = sections.find(({ name }) => name === context.item) ?? sections[0];
  const tabs = sections.map(({ name, title }) =>
    h(
      "a",
      {
        class: "chip",
        href: link(context.base.name, "settings", name),
        "aria-current": name === section.name && "page",
      },
      t(title),
    ),
  );
  return h(
    "div",
    { class: "page" },
    heading(t("Settings"), "", h("a", { href: "docs", target: "_blank" }, t("API reference"))),
    h("nav", { class: "actions", "aria-label": t("Settings") }, tabs),
    await section.draw(context),
  );
}
