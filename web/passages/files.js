// Uploaded files. A blob's address has this page's origin, so its type is always set here and never by the file.

import { path, send } from "../api/client.js";
import { h } from "../ui/dom.js";

const DOWNLOAD_MS = 60_000;

/** @param {string} base @param {string} id */
export const documentRoute = (base, id) => path`bases/${base}/documents/${id}`;

/** @param {string} base @param {string} id @param {AbortSignal} [signal] */
export const fetchFile = async (base, id, signal) =>
  (await send("GET", `${documentRoute(base, id)}/file`, undefined, signal)).blob();

/** @param {string} base @param {string} id @param {string} name */
export async function download(base, id, name) {
  const href = URL.createObjectURL(
    new Blob([await fetchFile(base, id)], { type: "application/octet-stream" }),
  );
  h("a", { href, download: name.split("/").at(-1) }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

/** The last PDF shown, since the next citation is likely to be in it too. */
let shown = { version: "", address: "" };

/**
 * An address at which the browser's own viewer shows the document, or null if that is no PDF.
 * @param {string} base @param {StoredDocument} stored @param {AbortSignal} signal
 */
export async function pdfAddress(base, { id, updated_at, size }, signal) {
  const version = JSON.stringify([base, id, updated_at, size]);
  if (shown.version !== version) {
    const file = await fetchFile(base, id, signal);
    if (!(await file.slice(0, 1024).text()).includes("%PDF-")) return null;
    URL.revokeObjectURL(shown.address);
    shown = { version, address: URL.createObjectURL(new Blob([file], { type: "application/pdf" })) };
  }
  return shown.address;
}
