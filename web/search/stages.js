// A passage's standing in each stage of a search.

import { t } from "../text/language.js";
import { h } from "../ui/dom.js";

/** @typedef {{name: string, rank?: number | null, score: number | null}} Stage */

/** @param {Api.Explanation} explain @param {number | null} rank Its place among the results. @returns {Stage[]} */
export const stagesOf = ({ keyword, vector, fused, rerank }, rank) => [
  { name: t("Keyword"), rank: null, score: null, ...keyword },
  { name: t("Vector"), rank: null, score: null, ...vector },
  { name: t("Fusion"), ...fused },
  { name: t("Rerank"), rank, score: rerank ?? null },
];

/** @param {Stage[]} stages */
export const stageScores = (stages) =>
  h(
    "dl",
    { class: "stages" },
    stages.map(({ name, rank, score }) =>
      h(
        "div",
        {},
        h("dt", {}, name),
        h(
          "dd",
          {},
          rank ? `#${rank}` : score === null && "–",
          " ",
          score !== null && h("small", {}, score.toFixed(2)),
        ),
      ),
    ),
  );
