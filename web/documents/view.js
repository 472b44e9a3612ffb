import { may } from "../app/caller.js";
import { t } from "../text/language.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { heading } from "../ui/sections.js";
import { pick, upload } from "./drops.js";
import { documentList } from "./list.js";
import { tray } from "./tray.js";

/** @param {import("../app/routes.js").Context} context */
export async function documentsView(context) {
  const { base, signal } = context;
  return h(
    "div",
    { class: "page" },
    heading(t("Documents"), t("Add your documents, then ask about them.")),
    may("write") && dropZone(base.name),
    tray(base.name, signal),
    await documentList(context),
  );
}

/** @param {string} base */
function dropZone(base) {
  const choose = (/** @type {import("../ui/dom.js").Attributes} */ attributes) => () =>
    pick(attributes, (files) => upload(base, files));
  return h(
    "div",
    { class: "drop-zone" },
    icon("upload"),
    h(
      "div",
      {},
      h("h2", {}, t("Drop files or folders here")),
      h("p", {}, t("PDF, Office files, web pages, mail, text, scans and archives")),
    ),
    h(
      "div",
      { class: "actions" },
      button(t("Choose files"), choose({ multiple: true }), { class: "button primary" }),
      button(t("Choose a folder"), choose({ webkitdirectory: true })),
    ),
  );
}
