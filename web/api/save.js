// Downloads. A blob's address has this page's origin, so its type is always set here and never by the file.

import { h } from "../ui/dom.js";
import { routeAddress, send } from "./client.js";
import { storedKey } from "./key.js";

const DOWNLOAD_MS = 60_000;

/** @param {Blob} file @param {string} name */
export function saveBlob(file, name) {
  const href = URL.createObjectURL(new Blob([file], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

/** A link streams to disk, but cannot carry a key. @param {string} route @param {string} name */
export async function saveRoute(route, name) {
  if (storedKey()) saveBlob(await (await send("GET", route)).blob(), name);
  else h("a", { href: routeAddress(route), download: name }).click();
}
