// The hits, beside the chart of their ranks.

import { marked } from "../passages/marked.js";
import { openPanel } from "../passages/panel.js";
import { duration, whereabouts } from "../text/format.js";
import { t } from "../text/language.js";
import { h } from "../ui/dom.js";
import { badge, degradedNotices, emptyState } from "../ui/feedback.js";
import { card } from "../ui/sections.js";
import { fateNotice } from "./fate.js";
import { flowChart, hue } from "./flow.js";
import { stageScores, stagesOf } from "./stages.js";

/** @import { Child } from "../ui/dom.js" */

/** @param {string} base @param {SearchReply} reply @param {(id: string) => Child} markButton */
export function results(base, { results: hits, expected, degraded_reasons, timings_ms }, markButton) {
  /** @type {import("./flow.js").Track[]} */
  const tracks = hits.map(({ title, explain }, at) => ({
    id: String(at),
    title,
    stages: stagesOf(explain, at + 1),
  }));
  if (expected?.explain && !expected.rank) {
    tracks.push({
      id: "expected",
      title: expected.document_id,
      stages: stagesOf(expected.explain, null),
      isExpected: true,
    });
  }
  const chart =
    hits.length > 0 &&
    card(
      t("How each hit moved"),
      t(
        "Keywords and vectors each rank the passages. Fusion joins the two lists, and the reranker reads the best.",
      ),
      flowChart(tracks),
      h("p", { class: "hint" }, t("The search took {time}.", { time: duration(timings_ms.total) })),
    );
  const list = h(
    "ol",
    { class: "hits" },
    hits.map((hit, at) => hitCard(base, hit, at, markButton(hit.document_id))),
  );
  const element = h(
    "div",
    { class: "stack" },
    degradedNotices(degraded_reasons),
    expected && fateNotice(base, expected, markButton(expected.document_id)),
    chart
      ? h("div", { class: "results" }, list, chart)
      : emptyState(t("Nothing was found"), t("Try other words, or add documents.")),
  );
  for (const type of ["pointerover", "pointerleave", "focusin"]) {
    element.addEventListener(type, ({ target }) => spotlight(element, target));
  }
  return element;
}

/** @param {string} base @param {ExplainedHit} hit @param {number} index @param {Child} markButton */
function hitCard(base, hit, index, markButton) {
  const { title, text, score, also_in, explain } = hit;
  // Chinese is also indexed by single characters, which would mark half of the text.
  const terms = explain.matched_terms.filter((term) => term.length > 1);
  return h(
    "li",
    { class: `card hit ${hue(index)}`, "data-track": index },
    h(
      "header",
      {},
      h("span", { class: "rank" }, String(index + 1)),
      h(
        "div",
        {},
        h("button", { class: "link", onclick: () => openPanel(base, hit) }, title),
        h("p", {}, whereabouts(title, hit)),
      ),
      !hit.in_force && badge("warning", t(hit.superseded_by ? "Superseded" : "Not in force")),
      hit.curated && badge("good", t("Curated answer")),
      explain.exact && badge("good", t("Exact match")),
      badge("plain", t("Score {score}", { score: score.toFixed(2) })),
    ),
    marked(text, terms, true),
    also_in.length > 0 &&
      h(
        "p",
        { class: "hint" },
        t("Also in {names}", { names: also_in.slice(0, 5).join(", ") + (also_in.length > 5 ? "…" : "") }),
      ),
    h("footer", {}, stageScores(stagesOf(explain, index + 1)), markButton),
  );
}

/** Lights up a hit and its line together. @param {Element} all @param {EventTarget | null} target */
function spotlight(all, target) {
  const id = target instanceof Element && target.closest("[data-track]")?.getAttribute("data-track");
  all
    .querySelectorAll("[data-track]")
    .forEach((part) => part.classList.toggle("lit", part.getAttribute("data-track") === id));
}
