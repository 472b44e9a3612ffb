// The chunks that editors corrected or hid.

import { call, path } from "../api/client.js";
import { link } from "../app/routes.js";
import { date } from "../text/format.js";
import { t } from "../text/language.js";
import { smallButton } from "../ui/controls.js";
import { confirmThen } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { badge, notice } from "../ui/feedback.js";
import { pagedRows } from "../ui/paged.js";
import { card, row } from "../ui/sections.js";

/** @import { Context } from "../app/routes.js" */

/** @param {Context} context */
export async function correctionList(context) {
  const { parts, refresh } = pagedRows(
    `${context.api}/corrections`,
    "corrections",
    (correction) => correctionRow(context, correction, () => refresh()),
    t("There are no corrections yet."),
  );
  await refresh();
  return card(
    t("Corrections"),
    t("Open a document to correct or hide one of its chunks. That survives a re-index."),
    parts,
  );
}

/** @param {Context} context @param {Api.Correction} correction @param {() => unknown} refresh */
export function correctionRow(
  { base, api },
  { id, document_id, title, before, after, lost, created_at },
  refresh,
) {
  const action = t(lost ? "Dismiss" : "Undo");
  const undo = () =>
    confirmThen(
      t("Remove this correction?"),
      t("Searches and answers use the document's own text."),
      action,
      () => call("DELETE", api + path`/corrections/${id}`).then(refresh),
    );
  return row(
    [
      h("a", { href: link(base.name, "documents", document_id) }, title),
      lost ? badge("warning", t("Lost")) : badge("plain", t(after === null ? "Hidden" : "Corrected")),
    ],
    date(created_at),
    [smallButton(action, undo)],
    lost &&
      notice(
        "warning",
        t(
          "The new edition no longer has this text, so the correction does not apply. Check whether it needs another.",
        ),
      ),
    before && h("del", { class: "passage" }, before),
    after && h("ins", { class: "passage" }, after),
  );
}
