// Files on their way to the service. The queue outlives a view, so that the user can go on meanwhile.

import { apiEvents, hasCode, path, postWithProgress } from "../api/client.js";

const AT_ONCE = 2;
const BUSY_PAUSE_MS = 3_000;

/**
 * @typedef {object} Upload
 * @property {string} base
 * @property {string} name With its folders, if a folder was given.
 * @property {Blob} file
 * @property {string} [replaces] The id of a document.
 * @property {string} [password]
 * @property {string[]} [readers]
 * @property {number} [share] How much of it has been sent.
 * @property {unknown} [error]
 */

/** @type {Record<"waiting" | "sending" | "refused", Set<Upload>>} */
export const uploads = { waiting: new Set(), sending: new Set(), refused: new Set() };

/** Fires `change`, and for each file `stored` or `refused`. */
export const uploadEvents = new EventTarget();

addEventListener("beforeunload", (event) => uploads.sending.size && event.preventDefault());
// Whoever signs in next may be someone else.
apiEvents.addEventListener("unauthorized", () => discard([...uploads.waiting, ...uploads.refused]));

/** @param {Upload[]} added */
export function enqueue(added) {
  for (const upload of added) {
    uploads.refused.delete(upload);
    uploads.waiting.add(upload);
  }
  advance();
}

/** @param {Upload[]} dropped Those being sent go on. */
export function discard(dropped) {
  dropped.forEach((upload) => uploads.waiting.delete(upload) || uploads.refused.delete(upload));
  advance();
}

function advance() {
  for (const upload of uploads.waiting) {
    if (uploads.sending.size >= AT_ONCE) break;
    uploads.waiting.delete(upload);
    uploads.sending.add(upload);
    send(upload);
  }
  uploadEvents.dispatchEvent(new Event("change"));
}

/** @param {Upload} upload */
async function send(upload) {
  try {
    await post(upload);
    uploadEvents.dispatchEvent(new Event("stored"));
  } catch (error) {
    upload.error = error;
    if (hasCode(error, "overloaded")) {
      await new Promise((resolve) => setTimeout(resolve, BUSY_PAUSE_MS));
      uploads.waiting.add(upload);
    } else {
      uploads.refused.add(upload);
      uploadEvents.dispatchEvent(new CustomEvent("refused", { detail: upload }));
    }
  }
  uploads.sending.delete(upload);
  advance();
}

/** @param {Upload} upload */
async function post(upload) {
  const { base, name, file, replaces, password, readers } = upload;
  const form = new FormData();
  if (replaces) form.append("id", replaces);
  if (password) form.append("password", password);
  if (readers) form.append("readers", JSON.stringify(readers));
  form.append("file", file, name);
  await postWithProgress(path`bases/${base}/documents`, form, (share) => {
    upload.share = share;
    uploadEvents.dispatchEvent(new Event("change"));
  });
}
