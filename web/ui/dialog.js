import { t } from "../text/language.js";
import { button, form } from "./controls.js";
import { h } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * Shows a form, until it is cancelled or `submit` succeeds.
 * @param {string} title @param {string} action @param {Child[]} fields
 * @param {(values: import("./controls.js").Values) => unknown} submit
 */
export function formDialog(title, action, fields, submit) {
  const cancel = button(t("Cancel"), () => dialog.close());
  const body = form(
    action,
    async (values) => {
      await submit(values);
      dialog.close();
    },
    fields,
    cancel,
  );
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h("h2", {}, title),
    body,
  );
  document.body.append(dialog);
  dialog.showModal();
  return { dialog, cancel };
}

/**
 * Asks before something that cannot be undone.
 * @param {string} question @param {string} consequence @param {string} action @param {() => unknown} work
 */
export function confirmThen(question, consequence, action, work) {
  const { dialog, cancel } = formDialog(question, action, [h("p", {}, consequence)], work);
  dialog.classList.add("grave");
  cancel.focus();
}
