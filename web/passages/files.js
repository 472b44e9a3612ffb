// Uploaded files. A blob's address has this page's origin, so its type is always set here and never by the file.

import { path, query, send } from "../api/client.js";
import { h } from "../ui/dom.js";

const DOWNLOAD_MS = 60_000;

/** @param {string} base @param {string} id */
export const documentRoute = (base, id) => path`bases/${base}/documents/${id}`;

/** @param {string} base @param {string} id @param {number} version @param {AbortSignal} [signal] */
export const fetchFile = async (base, id, version, signal) => {
  const reply = await send("GET", `${documentRoute(base, id)}/file${query({ version })}`, undefined, signal);
  const [, name] = /filename="(.*?)"/.exec(reply.headers.get("content-disposition") ?? "") ?? [];
  return new File([await reply.blob()], name ? decodeURIComponent(name) : id);
};

/** @param {string} base @param {Api.Document} stored @param {number} version */
export async function download(base, { id, file_name }, version) {
  const file = await fetchFile(base, id, version);
  // Posted text has no name of its own.
  const name = file_name === null && file.name === id ? `${id}.txt` : file.name;
  const href = URL.createObjectURL(new Blob([file], { type: "application/octet-stream" }));
  h("a", { href, download: name.split("/").at(-1) }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

/** The last PDF shown, since the next citation is likely to be in it too. */
let shown = { upload: "", address: "" };

/**
 * An address at which the browser's own viewer shows that version, or null if that is no PDF.
 * @param {string} base @param {Api.Document} stored @param {number} version @param {AbortSignal} signal
 */
export async function pdfAddress(base, { id, created_at }, version, signal) {
  const upload = JSON.stringify([base, id, created_at, version]);
  if (shown.upload !== upload) {
    const file = await fetchFile(base, id, version, signal);
    if (!(await file.slice(0, 1024).text()).includes("%PDF-")) return null;
    URL.revokeObjectURL(shown.address);
    shown = { upload, address: URL.createObjectURL(new Blob([file], { type: "application/pdf" })) };
  }
  return shown.address;
}
