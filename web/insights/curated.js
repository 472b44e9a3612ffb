// The answers that editors wrote.

import { call, path } from "../api/client.js";
import { link } from "../app/routes.js";
import { readersBadge } from "../people/readers.js";
import { date, dotted } from "../text/format.js";
import { t } from "../text/language.js";
import { iconButton, mainButton, smallButton } from "../ui/controls.js";
import { confirmThen } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { badge, notice } from "../ui/feedback.js";
import { pagedRows } from "../ui/paged.js";
import { actions, card, row } from "../ui/sections.js";
import { editCurated } from "./curated-form.js";

const CHANGES = /** @type {const} */ ({
  changed: "“{name}” has changed since this answer was saved.",
  superseded: "“{name}” has a newer edition.",
  deleted: "A document that it rested on has been deleted.",
});

/** @param {import("../app/routes.js").Context} context */
export async function curatedList({ base, api }) {
  const { parts, refresh } = pagedRows(
    `${api}/curated`,
    "curated",
    curatedRow,
    t("There are no curated answers yet."),
  );

  /** @param {Api.Curated} curated */
  function curatedRow(curated) {
    const {
      id,
      phrasings: [name, ...others],
      answer,
      readers,
      rests_on,
      needs_review,
      updated_at,
    } = curated;
    const remove = () =>
      confirmThen(t("Delete this curated answer?"), name, t("Delete"), () =>
        call("DELETE", api + path`/curated/${id}`).then(() => refresh()),
      );
    return row(
      [name, readersBadge(readers), needs_review && badge("warning", t("Needs review"))],
      dotted(...others, date(updated_at)),
      [
        smallButton(t(needs_review ? "Review" : "Edit"), () => editCurated(api, curated, () => refresh())),
        iconButton("remove", t("Delete “{name}”", { name }), remove),
      ],
      h("p", { class: "passage" }, answer),
      rests_on.map(({ document_id, title, change }) => {
        const open =
          document_id &&
          h("a", { class: "button small", href: link(base.name, "documents", document_id) }, t("Open"));
        return change && notice("warning", t(CHANGES[change], { name: title ?? "" }), "", open);
      }),
    );
  }

  await refresh();
  return card(
    t("Curated answers"),
    t(
      "A curated answer wins over the documents for its questions. It is flagged for review when a document that it rests on changes.",
    ),
    actions(mainButton(t("New curated answer"), () => editCurated(api, {}, () => refresh()))),
    parts,
  );
}
