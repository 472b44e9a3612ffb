// Bars for each measure and each way of searching.

import { t } from "../text/language.js";
import { h } from "../ui/dom.js";
import { card } from "../ui/sections.js";

const MEASURES = /** @type {const} */ ([
  ["ndcg", "nDCG", "How near the top the right documents are."],
  ["recall", "Recall", "How many right documents are found."],
  ["mrr", "MRR", "How early the first right document comes."],
]);
const WAYS = /** @type {const} */ ({
  keyword: "Keyword",
  vector: "Vector",
  fused: "Fusion",
  default: "Rerank",
});

/** @param {Evaluation} evaluation */
export function chart({ ways, top_k }) {
  const bars = (/** @type {"ndcg" | "recall" | "mrr"} */ measure) =>
    ways.map((way) =>
      h(
        "label",
        { class: `bar ${way.name}` },
        h("span", {}, t(WAYS[way.name])),
        h("progress", { role: "meter", value: way[measure], "aria-label": t(WAYS[way.name]) }),
        h("b", {}, way[measure].toFixed(2)),
      ),
    );
  return h(
    "div",
    { class: "chart" },
    MEASURES.map(([measure, name, meaning]) => card(`${t(name)}@${top_k}`, t(meaning), bars(measure))),
  );
}
