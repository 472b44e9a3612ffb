// How far the reading of a base's documents has come.

import { link } from "../app/routes.js";
import { counted, t } from "../text/language.js";
import { h, steadyRows } from "../ui/dom.js";
import { notice, progress } from "../ui/feedback.js";

/** @typedef {Api.Counts & Pick<Api.Base, "keywords_only">} Counts */

/** Counts from the moment that the view was opened. @param {Api.Base} base */
export function readingSummary(base) {
  const [element, before] = [h("div", { role: "status" }), base.documents];

  /** @param {Counts} counts */
  function summary({ queued, processing, ready, failed, keywords_only }) {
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
    return failed > before.failed
      ? notice(
          "warning",
          t("Some documents could not be read; the list says what to do. The others are ready."),
          "",
          ask,
        )
      : notice("good", t("Your documents are ready."), "", ask);
  }

  const draw = steadyRows(element, summary);
  const update = (/** @type {Counts} */ counts) =>
    draw(counts.queued + counts.processing > 0 || counts.ready > before.ready ? [counts] : []);
  return { element, update };
}
