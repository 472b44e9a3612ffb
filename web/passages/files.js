// Uploaded files.

import { path, query, send } from "../api/client.js";
import { saveBlob } from "../api/save.js";

/** @param {string} base @param {string} id */
export const documentRoute = (base, id) => path`bases/${base}/documents/${id}`;

/** @param {string} base @param {string} id @param {number} version */
export const fetchFile = async (base, id, version) => {
  const reply = await send("GET", `${documentRoute(base, id)}/file${query({ version })}`);
  const [, name] = /filename="(.*?)"/.exec(reply.headers.get("content-disposition") ?? "") ?? [];
  return new File([await reply.blob()], name ? decodeURIComponent(name) : id);
};

/** @param {string} base @param {Api.Document} stored @param {number} version */
export async function download(base, { id, file_name }, version) {
  const file = await fetchFile(base, id, version);
  // Posted text has no name of its own.
  const name = file_name === null && file.name === id ? `${id}.txt` : file.name;
  saveBlob(file, name.split("/").at(-1) ?? name);
}
