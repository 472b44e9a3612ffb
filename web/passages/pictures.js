// A document's pages and figures, as the service draws them.

import { path, query, send } from "../api/client.js";
import { t } from "../text/language.js";
import { h, svg } from "../ui/dom.js";
import { documentRoute } from "./files.js";

/** @typedef {Pick<Api.Hit, "document_id" | "version">} Origin */

/**
 * A page with boxes over the quotes. A click enlarges it, since a phone shows it too small to read.
 * @param {string} base @param {Origin} origin @param {number} page @param {Api.QuoteBox[]} boxes @param {AbortSignal} signal
 */
export async function pageImage(base, origin, page, boxes, signal) {
  const name = t("page {n}", { n: page });
  const image = await picture(base, origin, path`/pages/${page}`, name, signal);
  const marks = boxes
    .filter((box) => box.page === page)
    .map(({ rect: [x, y, right, bottom] }) => svg("rect", { x, y, width: right - x, height: bottom - y }));
  const sheet = h(
    "button",
    { class: "sheet", title: t("Enlarge"), "aria-pressed": "false" },
    image,
    svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" }, marks),
  );
  sheet.onclick = () => {
    sheet.ariaPressed = String(sheet.ariaPressed === "false");
    marks.at(0)?.scrollIntoView({ block: "center", inline: "start" });
  };
  return sheet;
}

/**
 * A passage's figures. One that is gone with its version is left out.
 * @param {string} base @param {Origin & Api.Place} passage @param {() => unknown} [open]
 */
export const figuresOf = (base, passage, open) =>
  (passage.figures ?? []).map(({ id, caption }) => {
    const figure = h("figure", {}, caption && h("figcaption", {}, caption));
    picture(base, passage, path`/figures/${id}`, caption ?? t("Figure")).then(
      (image) => figure.prepend(open ? h("button", { onclick: open }, image) : image),
      () => figure.remove(),
    );
    return figure;
  });

/**
 * An image's own address could not carry a key.
 * @param {string} base @param {Origin} origin @param {string} part @param {string} alt @param {AbortSignal} [signal]
 */
async function picture(base, { document_id, version }, part, alt, signal) {
  const reply = await send(
    "GET",
    documentRoute(base, document_id) + part + query({ version }),
    undefined,
    signal,
  );
  const type = reply.headers.get("content-type") === "image/jpeg" ? "image/jpeg" : "image/png";
  const src = URL.createObjectURL(new Blob([await reply.blob()], { type }));
  const image = h("img", { src, alt });
  await image.decode().finally(() => URL.revokeObjectURL(src));
  return image;
}
