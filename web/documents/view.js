import { isGuarded, may } from "../app/caller.js";
import { editReaders, readersName } from "../people/readers.js";
import { t } from "../text/language.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { heading } from "../ui/sections.js";
import { pick, upload, uploadReaders } from "./drops.js";
import { documentList } from "./list.js";
import { tray } from "./tray.js";

/** @param {import("../app/routes.js").Context} context */
export async function documentsView(context) {
  const { base, signal } = context;
  return h(
    "div",
    { class: "page" },
    heading(
      t("Documents"),
      t(may("write") ? "Add your documents, then ask about them." : "The documents that you may read."),
    ),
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
      isGuarded() && readersButton(base),
    ),
    h(
      "div",
      { class: "actions" },
      button(t("Choose files"), choose({ multiple: true }), { class: "button primary" }),
      button(t("Choose a folder"), choose({ webkitdirectory: true })),
    ),
  );
}

/** @param {string} base */
function readersButton(base) {
  const label = () => [
    icon("lock"),
    t("Readers of new files: {names}", { names: readersName(uploadReaders.get(base)) }),
  ];
  const choose = () =>
    editReaders(t("Who may read the files that you add?"), uploadReaders.get(base), (readers) => {
      uploadReaders.set(base, readers ?? undefined);
      fill(element, label());
    });
  const element = button(label(), choose, { class: "button quiet small readers" });
  return element;
}
