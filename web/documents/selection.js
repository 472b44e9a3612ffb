// The documents that are ticked in the list, and what can be done with all of them.

import { call, hasCode } from "../api/client.js";
import { isGuarded, may } from "../app/caller.js";
import { askWithin } from "../chat/scope.js";
import { documentRoute } from "../passages/files.js";
import { editReaders } from "../people/readers.js";
import { counted, t } from "../text/language.js";
import { button, smallButton } from "../ui/controls.js";
import { confirmThen } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { actions } from "../ui/sections.js";

/** Only what is in sight stays ticked. @param {import("../app/routes.js").Context} context @param {() => unknown} refresh */
export function selection(context, refresh) {
  /** @type {Api.Document[]} */
  let listed = [];
  /** @type {Map<string, HTMLInputElement>} */
  const boxes = new Map();
  const ticked = () => listed.filter(({ id }) => boxes.get(id)?.checked);

  /** @param {Api.Document[]} documents @param {string} method @param {object} [body] */
  async function applyTo(documents, method, body) {
    try {
      for (const { id } of documents) {
        // An archive has taken its members along.
        await call(method, documentRoute(context.base.name, id), body).catch(
          (error) => hasCode(error, "document_not_found") || Promise.reject(error),
        );
      }
    } finally {
      await refresh();
    }
  }

  function remove(documents = ticked()) {
    confirmThen(
      counted(documents.length, "Delete 1 document?", "Delete {n} documents?"),
      t(
        "Their text goes for good, with the stored answers that drew on it. An archive takes its members along.",
      ),
      t("Delete"),
      () => applyTo(documents, "DELETE"),
    );
  }

  function setReaders(documents = ticked()) {
    const title = counted(
      documents.length,
      "Who may read this document?",
      "Who may read these {n} documents?",
    );
    // Saving the form untouched must open none of them.
    const areAlike = new Set(documents.map(({ readers }) => JSON.stringify(readers))).size === 1;
    editReaders(title, areAlike ? documents[0].readers : [], (readers) =>
      applyTo(documents, "PATCH", { readers }),
    );
  }

  const [all, count] = [h("input", { type: "checkbox" }), h("span")];
  const controls = actions(
    smallButton(t("Ask about these"), () => askWithin(context, { documents: ticked() })),
    may("write") && isGuarded() && smallButton(t("Readers"), setReaders),
    may("write") && button(t("Delete"), remove, { class: "button small danger" }),
  );
  const element = h(
    "div",
    { class: "actions selection" },
    h("label", { class: "checkbox" }, all, count),
    controls,
  );
  all.onchange = () => {
    boxes.forEach((box) => (box.checked = all.checked));
    draw();
  };

  function draw() {
    const n = ticked().length;
    Object.assign(all, { checked: n > 0 && n === listed.length, indeterminate: n > 0 && n < listed.length });
    count.textContent = n ? t("{n} selected", { n }) : t("Select all on this page");
    controls.hidden = !n;
    element.hidden = !listed.length;
  }

  /** @param {Api.Document} stored */
  function box({ id, title }) {
    const label = t("Select “{name}”", { name: title });
    const element = h("input", {
      type: "checkbox",
      checked: boxes.get(id)?.checked,
      "aria-label": label,
      onchange: draw,
    });
    boxes.set(id, element);
    return element;
  }

  /** @param {Api.Document[]} documents */
  function update(documents) {
    listed = documents;
    boxes.forEach((_, id) => listed.some((stored) => stored.id === id) || boxes.delete(id));
    draw();
  }

  return { element, box, update };
}
