// Buttons and forms, which wait for their work and show its failure.

import { fill, h } from "./dom.js";
import { errorNotice, toastError } from "./feedback.js";
import { icon } from "./icons.js";

/** @import { Attributes, Child } from "./dom.js" */
/** @typedef {Record<string, string>} Values A form's, trimmed. A box that is not ticked has none. */

/** @param {Child | Child[]} label @param {() => unknown} work @param {Attributes} [attributes] */
export function button(label, work, attributes = {}) {
  const element = h("button", { type: "button", class: "button", ...attributes }, label);
  element.addEventListener("click", () => whileBusy(element, work).catch(toastError));
  return element;
}

/** @param {Child | Child[]} label @param {() => unknown} work */
export const smallButton = (label, work) => button(label, work, { class: "button small" });

/** @param {string} label @param {() => unknown} work */
export const mainButton = (label, work) => button(label, work, { class: "button primary" });

/** @param {import("./icons.js").Icon} name @param {string} label @param {() => unknown} work */
export const iconButton = (name, label, work) =>
  button(icon(name), work, { class: "button quiet square", title: label, "aria-label": label });

/**
 * @param {string} action The label of its submit button.
 * @param {(values: Values) => unknown} submit @param {Child[]} fields @param {...Child} otherActions
 */
export function form(action, submit, fields, ...otherActions) {
  const [failure, submitter] = [
    h("div", { role: "alert" }),
    h("button", { class: "button primary" }, action),
  ];
  const element = h(
    "form",
    { class: "form" },
    fields,
    failure,
    h("div", { class: "actions" }, submitter, otherActions),
  );
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    fill(failure);
    whileBusy(submitter, () => submit(valuesOf(element))).catch((error) => fill(failure, errorNotice(error)));
  });
  return element;
}

/** @param {HTMLFormElement} element @returns {Values} */
export const valuesOf = (element) =>
  Object.fromEntries(
    [...new FormData(element)].map(([name, value]) => [
      name,
      name.endsWith("password") ? String(value) : String(value).trim(),
    ]),
  );

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export const field = (label, control, hint) =>
  h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", {}, hint));

/** @param {string} name @param {Attributes} [attributes] */
export const input = (name, attributes) =>
  h("input", { name, autocomplete: "off", spellcheck: "false", ...attributes });

/** @param {string} name @param {"current-password" | "new-password"} autocomplete @param {Attributes} [attributes] */
export const passwordInput = (name, autocomplete, attributes) =>
  input(name, { type: "password", required: true, autocomplete, ...attributes });

/** @param {string} id @param {string[]} values */
export const datalist = (id, values) =>
  h(
    "datalist",
    { id },
    values.map((value) => h("option", { value })),
  );

/** @param {string} name @param {string[]} lines @param {Attributes} [attributes] */
export const linesInput = (name, lines, attributes) =>
  h("textarea", { name, rows: 3, spellcheck: "false", ...attributes }, lines.join("\n"));

/** @param {string} text @param {RegExp | string} [separator] */
export const itemsOf = (text, separator = "\n") =>
  text
    .split(separator)
    .map((item) => item.trim())
    .filter(Boolean);

/** @param {string} name @param {string[][]} options Each is a value, and a label if that differs. @param {string | null} [chosen] */
export const select = (name, options, chosen) =>
  h(
    "select",
    { name },
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label ?? value)),
  );

/** @param {string} name @param {string} label @param {boolean} [checked] @param {string} [hint] */
export const checkbox = (name, label, checked, hint) =>
  h(
    "label",
    { class: "checkbox" },
    h("input", { type: "checkbox", name, checked }),
    h("span", {}, label, hint && h("small", {}, hint)),
  );

/** Those of `values` that differ from what was shown. Someone else may have changed the others meanwhile.
 * @param {Record<string, any>} shown @param {Record<string, unknown>} values */
export const changesFrom = (shown, values) =>
  Object.fromEntries(
    Object.entries(values).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(shown[name])),
  );

/** Disabling the control would take the keyboard's focus away. @param {HTMLElement} control @param {() => unknown} work */
async function whileBusy(control, work) {
  if (control.hasAttribute("aria-busy")) return;
  control.setAttribute("aria-busy", "true");
  try {
    await work();
  } finally {
    control.removeAttribute("aria-busy");
  }
}
