// Files and folders that the user drops on the page, or picks.

import { may } from "../app/caller.js";
import { currentRoute, go, link } from "../app/routes.js";
import { t } from "../text/language.js";
import { h } from "../ui/dom.js";
import { toastError } from "../ui/feedback.js";
import { enqueue } from "./queue.js";

/** @typedef {{name: string, file: File}} Picked */

/** Hidden files, Office's lock files and the like, within a folder. */
const LITTER = /\/(\.|~\$|Thumbs\.db$|desktop\.ini$|__MACOSX(\/|$))/i;

/** The readers that the user has chosen for new files, by base. @type {Map<string, string[] | undefined>} */
export const uploadReaders = new Map();

/** @param {string} base @param {Picked[]} files */
export const upload = (base, files) =>
  enqueue(files.map((picked) => ({ base, readers: uploadReaders.get(base), ...picked })));

/**
 * Opens the browser's chooser.
 * @param {import("../ui/dom.js").Attributes} attributes @param {(files: Picked[]) => void} take
 */
export function pick(attributes, take) {
  const chooser = h("input", { type: "file", ...attributes });
  chooser.onchange = () => {
    const files = [...(chooser.files ?? [])].map((file) => ({
      name: file.webkitRelativePath || file.name,
      file,
    }));
    take(files.filter(({ name }) => !LITTER.test(name)));
  };
  chooser.click();
}

/** Whatever is dropped on the page goes to the base in the address. */
export function acceptDrops() {
  const { dataset } = document.body;
  /** @param {"dragover" | "dragleave" | "drop"} type @param {(base: string, event: DragEvent) => void} handle */
  const on = (type, handle) =>
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      // Otherwise the browser would leave the page for the file.
      event.preventDefault();
      const { base } = currentRoute();
      if (base && may("write")) handle(base, event);
    });

  on("dragover", (name) => (dataset.drop = t("Drop to add to “{name}”", { name })));
  on("dragleave", (_, { relatedTarget }) => relatedTarget || delete dataset.drop);
  on("drop", (base, { dataTransfer }) => {
    delete dataset.drop;
    const entries = [...(dataTransfer?.items ?? [])].flatMap((item) => item.webkitGetAsEntry() ?? []);
    entries.forEach((entry) => uploadEntry(base, entry));
    const { view, item } = currentRoute();
    if (view !== "documents" || item) go(link(base, "documents"));
  });
}

/** A file that the browser cannot read spoils no other. @param {string} base @param {FileSystemEntry} entry */
function uploadEntry(base, entry) {
  const name = entry.fullPath.slice(1);
  if (LITTER.test(name)) return;
  const fail = (/** @type {DOMException} */ { message }) => toastError(`“${name}”: ${message}`);
  if (entry.isFile)
    return /** @type {FileSystemFileEntry} */ (entry).file((file) => upload(base, [{ name, file }]), fail);
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  // A folder's entries come in batches.
  reader.readEntries(function take(batch) {
    batch.forEach((child) => uploadEntry(base, child));
    if (batch.length) reader.readEntries(take, fail);
  }, fail);
}
