// Draws the fields of a source's type, and reads them back.

import { t } from "../text/language.js";
import { checkbox, field, input, itemsOf, linesInput, select } from "../ui/controls.js";

/** @import { Field } from "./types.js" */

/** @param {Field} described @param {any} [value] */
export function drawField({ name, label, kind, choices, required, isOn, example, hint }, value) {
  if (kind === "flag") return checkbox(name, label, value ?? isOn, hint);
  if (choices) return field(label, select(name, choices, value), hint);
  const attributes = { required, placeholder: example };
  if (kind === "lines" || kind === "pairs" || kind === "block") {
    const lines = kind === "pairs" ? Object.entries(value ?? {}).map((pair) => pair.join(": ")) : value;
    return field(label, linesInput(name, lines ?? [], { ...attributes, rows: 2 }), hint);
  }
  // A browser would otherwise fill in the user's own password.
  const autocomplete = kind === "password" ? "new-password" : "off";
  return field(label, input(name, { ...attributes, type: kind, value, autocomplete }), hint);
}

/** What is empty is left out, so that its default holds. @param {Field[]} fields @param {import("../ui/controls.js").Values} values */
export const readFields = (fields, values) =>
  Object.fromEntries(
    fields.flatMap(({ name, kind }) => {
      if (kind === "flag") return [[name, name in values]];
      return values[name] ? [[name, valueOf(kind, values[name])]] : [];
    }),
  );

/** @param {Field["kind"]} kind @param {string} text @returns {unknown} */
function valueOf(kind, text) {
  if (kind === "number") return Number(text);
  if (kind === "lines") return itemsOf(text);
  return kind === "pairs" ? Object.fromEntries(itemsOf(text).map(pairOf)) : text;
}

/** Either side may hold a colon of its own, so one before a space counts first. @param {string} line */
function pairOf(line) {
  const [, name, value] = /^(.+?): +(.+)$/.exec(line) ?? /^(.+?):(.+)$/.exec(line) ?? [];
  if (!name) throw new Error(t("“{line}” has no colon after its name.", { line }));
  return [name, value];
}
