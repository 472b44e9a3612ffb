// The answer to "why was this document not found?".

import { may } from "../app/caller.js";
import { link } from "../app/routes.js";
import { t } from "../text/language.js";
import { h } from "../ui/dom.js";
import { notice } from "../ui/feedback.js";
import { stageScores, stagesOf } from "./stages.js";

const VERDICTS = /** @type {const} */ ({
  never_read: "It has no text to search. See its status.",
  filtered_out: "It is switched off, so searches leave it out.",
  not_recalled: "Neither keywords nor meaning reached it. Look at its chunks, or try other words.",
  merged: "Hit {rank} holds the same passage, and stands for it.",
  outranked: "It was found, at number {fused} after fusion, but other passages ranked higher.",
  returned: "It was found: it is hit {rank}.",
});

/** @param {string} base @param {Api.Fate} fate @param {import("../ui/dom.js").Child} markButton */
export function fateNotice(base, { document_id, stage, rank, explain }, markButton) {
  const verdict = t(VERDICTS[stage], { rank: rank ?? 0, fused: explain?.fused.rank ?? 0 });
  const isRead = stage !== "never_read";
  const linked = (/** @type {string} */ href, /** @type {string} */ label) =>
    h("a", { class: "button small", href }, label);
  const remedies = [
    linked(link(base, "documents", document_id), t(isRead ? "All chunks" : "Open")),
    stage === "not_recalled" && may("admin") && linked(link(base, "settings", "base"), t("Add a synonym")),
  ];
  return h(
    "div",
    { class: "stack fate", "data-track": "expected" },
    notice(rank ? "good" : "warning", verdict, "", ...remedies, isRead && markButton),
    explain && !rank && stageScores(stagesOf(explain, null)),
  );
}
