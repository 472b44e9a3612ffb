import { t } from "../text/language.js";
import { button, form } from "./controls.js";
import { h } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * Shows a form, until it is cancelled or `submit` succeeds.
 * @param {string} title @param {string} action @param {Child[]} fields
 * @param {(values: import("./controls.js").Values) => unknown} submit @param {...Child} otherActions
 */
export function formDialog(title, action, fields, submit, ...otherActions) {
  const cancel = button(t("Cancel"), () => dialog.close());
  const body = form(
    action,
    async (values) => {
      await submit(values);
      dialog.close();
    },
    fields,
    ...otherActions,
    cancel,
  );
  const dialog = showDialog(title, body);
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

/** @param {string} title @param {HTMLElement} body */
export function showDialog(title, body) {
  const keepFocus = focusKeeper();
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title), body);
  dialog.onclose = () => {
    dialog.remove();
    keepFocus();
  };
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export const closeDialogs = () => document.querySelectorAll("dialog").forEach((dialog) => dialog.close());

/** If the control that opened a dialog is gone afterwards, the row that took its place gets the focus. */
function focusKeeper() {
  const item = document.activeElement?.closest(".row, .conversations > div");
  const list = item?.parentElement;
  const at = item && list ? [...list.children].indexOf(item) : 0;
  return () => {
    if (document.activeElement !== document.body) return;
    const heir = list?.isConnected ? (list.children[at] ?? list.lastElementChild) : null;
    const control = heir?.querySelector("a, button") ?? document.querySelector("main");
    if (control instanceof HTMLElement) control.focus({ preventScroll: true });
  };
}
