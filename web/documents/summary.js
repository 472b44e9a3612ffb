// How far the reading of a base's documents has come.

import { link } from "../app/routes.js";
import { counted, t } from "../text/language.js";
import { smallButton } from "../ui/controls.js";
import { h, steadyRows } from "../ui/dom.js";
import { notice, progress } from "../ui/feedback.js";

/** @typedef {Api.Counts & Pick<Api.Base, "keywords_only">} Counts */
/** @typedef {Counts & {partlyRead: number, isAllListed: boolean}} Standing */

/** Counts from the moment that the view was opened. @param {Api.Base} base @param {() => unknown} showFailed */
export function readingSummary(base, showFailed) {
  const [element, before] = [h("div", { role: "status" }), base.documents];

  /** @param {Standing} standing */
  function summary({ queued, processing, ready, failed, keywords_only, partlyRead, isAllListed }) {
    const ask = h("a", { class: "button primary small", href: link(base.name, "chat") }, t("Ask a question"));
    const left = queued + processing;
    if (left) {
      const done = Math.max(ready + failed - before.ready - before.failed, 0);
      const label = counted(left, "1 document is being read", "{n} documents are being read");
      const hint = keywords_only
        ? [
            counted(
              keywords_only,
              "1 already answers by its keywords; search by meaning follows.",
              "{n} already answer by their keywords; search by meaning follows.",
            ),
            " ",
            ask,
          ]
        : !ready && t("The first one takes longer if the models have to be downloaded.");
      const share = done ? done / (done + left) : undefined;
      return h("div", { class: "card" }, progress(label, share), hint && h("p", { class: "hint" }, hint));
    }
    if (failed) {
      const words = counted(failed, "1 document could not be read.", "{n} documents could not be read.");
      return notice("warning", words, "", smallButton(t("Show which"), showFailed), ready > 0 && ask);
    }
    if (partlyRead)
      return notice(
        "warning",
        t("Some documents were only partly read. The list says what is missing."),
        "",
        ask,
      );
    // The counts do not tell of documents that were partly read.
    return isAllListed
      ? notice("good", t("Your documents are ready."), "", ask)
      : notice(
          "plain",
          t("Reading has ended. The list marks any document that was only partly read."),
          "",
          ask,
        );
  }

  const draw = steadyRows(element, summary);

  /** @param {Counts} counts @param {Api.Document[]} listed */
  function update(counts, listed) {
    const hasNews = counts.queued + counts.processing + counts.failed > 0 || counts.ready > before.ready;
    const partlyRead = listed.filter(({ warnings }) => warnings.length).length;
    const isAllListed = listed.filter(({ status }) => status === "ready").length === counts.ready;
    draw(hasNews ? [{ ...counts, partlyRead, isAllListed }] : []);
  }

  return { element, update };
}
