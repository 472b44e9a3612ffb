// The panel beside a view, which shows a passage with its quote marked, and a PDF at that page.

import { get } from "../api/client.js";
import { link } from "../app/routes.js";
import { whereabouts } from "../text/format.js";
import { t } from "../text/language.js";
import { button, iconButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { errorNotice, notice } from "../ui/feedback.js";
import { documentRoute, download, pdfAddress } from "./files.js";
import { marked } from "./marked.js";

/** @typedef {Omit<Api.Chunk, "id"> & Pick<Api.Hit, "document_id" | "title" | "version">} Passage */

export const panel = h("aside", { class: "panel", hidden: true, tabindex: -1 });

let showing = new AbortController();
/** @type {Element | null} */
let opener = null;

addEventListener(
  "keydown",
  ({ key }) => key === "Escape" && !document.querySelector("dialog") && closePanel(),
);

/**
 * @param {Api.Source["base"]} base Null for a passage that is in no base.
 * @param {Passage} passage @param {Api.Citation[]} [citations] The first one gives the page.
 */
export function openPanel(base, passage, citations = []) {
  showing.abort();
  showing = new AbortController();
  opener = document.activeElement;
  const place = citations.at(0) ?? passage;
  const [actions, original] = [h("div", { class: "actions" }), h("div", { class: "original" })];
  fill(
    panel,
    h(
      "header",
      {},
      h("div", {}, h("h2", {}, passage.title), h("p", {}, whereabouts(passage.title, passage, place))),
      iconButton("close", t("Close"), closePanel),
    ),
    h(
      "div",
      { class: "quoted", tabindex: 0 },
      citations.some(({ verified }) => !verified) &&
        notice("warning", t("This passage was not found to support the sentence that cites it.")),
      marked(
        passage.text,
        citations.map(({ quote }) => quote),
      ),
    ),
    actions,
    original,
  );
  panel.ariaLabel = t("Source");
  panel.hidden = false;
  panel.focus();
  const showQuote = () => panel.querySelector("mark")?.scrollIntoView({ block: "nearest" });
  showQuote();
  if (base) {
    addOriginal(base, passage, place.page, { actions, original }, showing.signal).then(showQuote, (error) =>
      fill(original, errorNotice(error)),
    );
  }
}

export function closePanel() {
  if (panel.hidden) return;
  showing.abort();
  fill(panel).hidden = true;
  if (opener instanceof HTMLElement) opener.focus();
}

/**
 * @param {string} base @param {Passage} passage @param {Api.Place["page"]} page
 * @param {{actions: HTMLElement, original: HTMLElement}} into @param {AbortSignal} signal
 */
async function addOriginal(base, { document_id: id, version: quoted }, page, { actions, original }, signal) {
  /** @type {Api.Document} */
  const stored = await get(documentRoute(base, id), signal);
  const version = stored.answering_version ?? stored.version;
  actions.append(h("a", { class: "button small", href: link(base, "documents", id) }, t("All chunks")));
  if (quoted && quoted !== version) {
    fill(original, notice("warning", t("This passage is from an earlier version, which has been replaced.")));
    return;
  }
  actions.append(button(t("Download"), () => download(base, stored, version), { class: "button small" }));
  // Slides have pages too, and no browser shows them.
  if (!page || /\.(pptx?|odp)$/i.test(stored.file_name ?? "")) return;
  const address = await pdfAddress(base, stored, version, signal);
  if (!address) return;
  const [href, title] = [`${address}#page=${page}`, t("Open the PDF at page {n}", { n: page })];
  actions.append(h("a", { class: "button small", href, target: "_blank" }, title));
  if (navigator.pdfViewerEnabled)
    fill(original, h("iframe", { src: `${href}&view=FitH&navpanes=0&toolbar=0`, title }));
}
