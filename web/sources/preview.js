// Whether a source can be reached, and what a sync would take from it.

import { hasCode } from "../api/client.js";
import { readersName } from "../people/readers.js";
import { date, dotted, size } from "../text/format.js";
import { counted, t } from "../text/language.js";
import { fill, h } from "../ui/dom.js";
import { errorNotice, explainedNotice, notice, waiting } from "../ui/feedback.js";
import { reasonOf } from "./syncs.js";

/** @param {HTMLElement} place @param {Promise<Api.SourcePreview>} reply */
export async function showPreview(place, reply) {
  fill(place, waiting(t("Connecting…")));
  fill(place, await reply.then(outcome, failure)).scrollIntoView({ block: "start" });
}

/** @param {Error} error */
const failure = (error) =>
  hasCode(error, "source_unavailable")
    ? explainedNotice("bad", t("The source could not be read. Check its address."), error.message)
    : errorNotice(error);

/** @param {Api.SourcePreview} preview */
function outcome({ items, left_out, is_complete }) {
  const n = items.length;
  const verdict = is_complete
    ? counted(n, "Connected. A sync would take 1 document.", "Connected. A sync would take {n} documents.")
    : t("Connected. These are the first {n} documents, and there are more.", { n });
  const lines = [
    ...items.map((item) => [
      item.title ?? item.id,
      dotted(
        item.size ? size(item.size) : "",
        item.date && date(item.date),
        item.readers && readersName(item.readers),
      ),
    ]),
    ...left_out.map((item) => [item.id, dotted(t("Left out"), reasonOf(item))]),
  ];
  return [
    notice(n ? "good" : "warning", verdict),
    h(
      "ul",
      { class: "choices preview", tabindex: 0, "aria-label": t("Documents") },
      lines.map(([name, facts]) => h("li", {}, name, " ", h("small", {}, facts))),
    ),
  ];
}
