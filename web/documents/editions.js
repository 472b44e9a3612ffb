// A document's dates and editions, and the form in which a person corrects them.

import { call } from "../api/client.js";
import { link } from "../app/routes.js";
import { documentRoute } from "../passages/files.js";
import { dotted } from "../text/format.js";
import { t } from "../text/language.js";
import { button, checkbox, field, input } from "../ui/controls.js";
import { formDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";

const TEXTS = /** @type {const} */ (["date", "valid_from", "valid_until", "supersedes"]);

/** @param {string} base @param {Api.Document} stored */
export function editionFacts(base, { date, edition, valid_from, valid_until, superseded_by, editions }) {
  const linked = (/** @type {string} */ id) => [" ", h("a", { href: link(base, "documents", id) }, id)];
  const dates = dotted(
    date && t("Dated {date}", { date }),
    edition,
    valid_from && t("Valid from {date}", { date: valid_from }),
    valid_until && t("Valid until {date}", { date: valid_until }),
  );
  const others = editions.filter((id) => id !== superseded_by);
  return [
    dates && h("p", { class: "hint" }, dates),
    superseded_by && h("p", { class: "hint" }, t("Superseded by"), linked(superseded_by)),
    others.length > 0 && h("p", { class: "hint" }, t("Other editions:"), others.flatMap(linked)),
  ];
}

/** @param {string} base @param {Api.Document} stored @param {() => unknown} refresh */
export function editionButton(base, stored, refresh) {
  const text = (/** @type {(typeof TEXTS)[number]} */ name) => input(name, { value: stored[name] ?? "" });
  const fields = () => [
    field(t("Date"), text("date"), t("2026-03-05, 2026-03 or 2026. If empty, it is read from the file.")),
    field(t("Valid from"), text("valid_from")),
    field(t("Valid until"), text("valid_until")),
    field(t("Supersedes"), text("supersedes"), t("The id of the document that this one replaces.")),
    checkbox("stands_alone", t("It is no edition of similar documents"), stored.stands_alone),
    checkbox("enabled", t("Use it for searches and answers"), stored.enabled),
  ];
  /** @param {import("../ui/controls.js").Values} values */
  async function save(values) {
    // What is sent counts as given, so a date that was only read from the file is not sent back.
    const changed = TEXTS.filter((name) => values[name] !== (stored[name] ?? ""));
    await call("PATCH", documentRoute(base, stored.id), {
      ...Object.fromEntries(changed.map((name) => [name, values[name] || null])),
      stands_alone: "stands_alone" in values,
      enabled: "enabled" in values,
    });
    await refresh();
  }
  return button(t("Dates and editions"), () =>
    formDialog(t("Dates and editions"), t("Save"), fields(), save),
  );
}
