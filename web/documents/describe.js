// The form for a document's title and metadata.

import { call } from "../api/client.js";
import { documentRoute } from "../passages/files.js";
import { t } from "../text/language.js";
import { field, input, itemsOf, linesInput } from "../ui/controls.js";
import { formDialog } from "../ui/dialog.js";

/** @param {string} base @param {Api.Document} stored @param {() => unknown} refresh */
export function editDescription(base, { id, title, given_metadata }, refresh) {
  const entries = Object.entries(given_metadata);
  const written = entries.map(
    ([name, value]) => `${name}: ${isPlain(value) ? value : JSON.stringify(value)}`,
  );
  const fields = [
    field(t("Title"), input("title", { value: title }), t("If empty, it is read from the file.")),
    field(
      t("Metadata"),
      linesInput("metadata", written, { placeholder: "team: hr\nyear: 2026" }),
      t("A name, a colon and a value on each line."),
    ),
  ];
  formDialog(t("Title and metadata"), t("Save"), fields, async (values) => {
    const lines = itemsOf(values.metadata);
    // What is sent counts as given, so a title that was only read from the file is not sent back.
    await call("PATCH", documentRoute(base, id), {
      title: values.title === title ? undefined : values.title,
      metadata:
        String(lines) === String(written)
          ? undefined
          : Object.fromEntries(lines.map((line) => entries[written.indexOf(line)] ?? entryOf(line))),
    });
    await refresh();
  });
}

/** Whether it reads back the same without quotation marks. @param {unknown} value */
const isPlain = (value) => typeof value === "string" && /^\S(.*\S)?$/.test(value) && valueOf(value) === value;

/** @param {string} line */
function entryOf(line) {
  const [, name, value] = /^(.+?)\s*[:：]\s*(.*)$/.exec(line) ?? [];
  if (!name) throw new Error(t("“{line}” has no colon after its name.", { line }));
  return [name, valueOf(value)];
}

/** A number, a truth value or a list, if it is written as one. @param {string} text */
function valueOf(text) {
  try {
    return JSON.parse(text) ?? text;
  } catch {
    return text;
  }
}
