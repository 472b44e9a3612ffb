// The panel beside a view, which shows a passage with its quote marked, and the page on which it stands.

import { get, hasCode } from "../api/client.js";
import { link } from "../app/routes.js";
import { dotted, whereabouts } from "../text/format.js";
import { t } from "../text/language.js";
import { button, iconButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { errorNotice, notice } from "../ui/feedback.js";
import { documentRoute, download } from "./files.js";
import { marked } from "./marked.js";
import { originalLink } from "./original.js";
import { figuresOf, pageImage } from "./pictures.js";

/** @typedef {Omit<Api.Chunk, "id"> & Pick<Api.Hit, "document_id" | "title" | "version" | "date" | "edition">} Passage */

export const panel = h("aside", { class: "panel", hidden: true, tabindex: -1 });

let showing = new AbortController();
/** @type {Element | null} */
let opener = null;
/** Where the panel covers the view, it is a step in the history, so that Back closes it. */
let isInHistory = false;

addEventListener("popstate", () => isInHistory && closePanel());

addEventListener("keydown", ({ key }) => key === "Escape" && !document.querySelector("dialog") && dismiss());

/**
 * @param {Api.Source["base"]} base Null for a passage that is in no base.
 * @param {Passage} passage @param {Api.Citation[]} [citations] The first one gives the page.
 */
export function openPanel(base, passage, citations = []) {
  showing.abort();
  showing = new AbortController();
  opener = document.activeElement;
  if (!isInHistory && getComputedStyle(panel).position === "fixed") {
    history.pushState(null, "");
    isInHistory = true;
  }
  const place = citations.at(0) ?? passage;
  const [actions, original] = [h("div", { class: "actions" }), h("div", { class: "original" })];
  fill(
    panel,
    h(
      "header",
      {},
      h(
        "div",
        {},
        h("h2", {}, passage.title),
        h("p", {}, dotted(whereabouts(passage.title, passage, place), passage.date, passage.edition)),
      ),
      iconButton("close", t("Close"), dismiss),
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
  const showQuote = () =>
    ["mark", ".sheet rect"].forEach((quote) =>
      panel.querySelector(quote)?.scrollIntoView({ block: "center" }),
    );
  showQuote();
  if (base) {
    addOriginal(base, passage, citations, { actions, original }, showing.signal).then(showQuote, (error) =>
      fill(original, errorNotice(error)),
    );
  }
}

const dismiss = () => (isInHistory ? history.back() : closePanel());

export function closePanel() {
  if (panel.hidden) return;
  isInHistory = false;
  showing.abort();
  fill(panel).hidden = true;
  if (opener instanceof HTMLElement) opener.focus();
}

/**
 * @param {string} base @param {Passage} passage @param {Api.Citation[]} citations
 * @param {{actions: HTMLElement, original: HTMLElement}} into @param {AbortSignal} signal
 */
async function addOriginal(base, passage, citations, { actions, original }, signal) {
  const { document_id: id, version: quoted } = passage;
  /** @type {Api.Document} */
  const stored = await get(documentRoute(base, id), signal);
  const version = stored.answering_version ?? stored.version;
  actions.append(h("a", { class: "button small", href: link(base, "documents", id) }, t("All chunks")));
  actions.append(originalLink(stored.metadata) || "");
  if (quoted && quoted !== version) {
    fill(original, notice("warning", t("This passage is from an earlier version, which has been replaced.")));
    return;
  }
  actions.append(button(t("Download"), () => download(base, stored, version), { class: "button small" }));
  const boxes = citations.flatMap((citation) => citation.boxes ?? []);
  const numbers = boxes.length ? boxes.map(({ page }) => page) : [(citations.at(0) ?? passage).page];
  const sheets = [...new Set(numbers)].map((page) =>
    // Slides and Word files have pages too, which are not drawn.
    page
      ? pageImage(base, passage, page, boxes, signal).catch((error) =>
          hasCode(error, "no_pages") ? null : Promise.reject(error),
        )
      : null,
  );
  const drawn = (await Promise.all(sheets)).filter(Boolean);
  fill(original, drawn.length ? drawn : figuresOf(base, passage));
}
