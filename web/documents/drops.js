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

/** @param {string} base @param {Picked[]} files */
export const upload = (base, files) => enqueue(files.map((picked) => ({ base, ...picked })));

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

/** @param {string} base @param {AbortSignal} signal */
export function acceptDrops(base, signal) {
  const { dataset } = document.body;
  /** @param {"dragover" | "dragleave" | "drop"} type @param {(transfer: DataTransfer, event: DragEvent) => void} handle */
  const on = (type, handle) =>
    addEventListener(
      type,
      (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        // Otherwise the browser would leave the page for the file.
        event.preventDefault();
        if (may("write")) handle(event.dataTransfer, event);
      },
      { signal },
    );

  on("dragover", () => (dataset.drop = t("Drop to add to “{name}”", { name: base })));
  on("dragleave", (_, { relatedTarget }) => relatedTarget || delete dataset.drop);
  on("drop", ({ items }) => {
    delete dataset.drop;
    const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
    entries.forEach((entry) => filesIn(entry).then((files) => upload(base, files), toastError));
    const { view, item } = currentRoute();
    if (view !== "documents" || item) go(link(base, "documents"));
  });
}

/** @param {FileSystemEntry} entry @returns {Promise<Picked[]>} */
async function filesIn(entry) {
  const name = entry.fullPath.slice(1);
  if (LITTER.test(name)) return [];
  if (entry.isFile) {
    return [
      {
        name,
        file: await new Promise((resolve, reject) =>
          /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
        ),
      },
    ];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const files = [];
  // A folder's entries come in batches.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files.flat();
    for (const child of batch) files.push(await filesIn(child));
  }
}
