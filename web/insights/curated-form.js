// The form in which an editor writes an answer.

import { call, get, path } from "../api/client.js";
import { isGuarded } from "../app/caller.js";
import { documentChooser } from "../documents/chooser.js";
import { readersField, readersOf } from "../people/readers.js";
import { t } from "../text/language.js";
import { field, itemsOf, linesInput, smallButton } from "../ui/controls.js";
import { formDialog } from "../ui/dialog.js";
import { toast } from "../ui/feedback.js";

/**
 * A curated answer, or the start of a new one.
 * @typedef {Partial<Api.Curated>} Draft
 */

/** @param {string} api @param {Draft} draft */
export const curateButton = (api, draft) =>
  smallButton(t("Write an answer"), () =>
    editCurated(api, draft, () => toast(t("Saved as a curated answer."))),
  );

/** @param {string} api @param {Draft} draft @param {() => unknown} then */
export async function editCurated(api, { id, phrasings = [], answer = "", readers, rests_on = [] }, then) {
  const grounds = rests_on.flatMap(({ document_id: id, title }) => (id ? [{ id, title: title ?? id }] : []));
  const chooser = await documentChooser(api, t("Documents that it rests on"), grounds);
  const startingReaders = id ? readers : await sharedReaders(api, grounds);
  const fields = [
    field(
      t("Questions that it answers"),
      linesInput(
        "phrasings",
        phrasings.map((words) => words.replace(/\s+/g, " ")),
        { required: true },
      ),
      t("One phrasing on each line. Similar ones are understood too."),
    ),
    field(
      t("Answer"),
      linesInput("answer", [answer], { rows: 5, required: true, autofocus: phrasings.length > 0 }),
    ),
    isGuarded() && readersField(startingReaders),
    chooser.element,
  ];
  formDialog(t("Curated answer"), t("Save"), fields, async (values) => {
    await call(id ? "PUT" : "POST", api + (id ? path`/curated/${id}` : "/curated"), {
      phrasings: itemsOf(values.phrasings),
      answer: values.answer,
      readers: isGuarded() ? readersOf(values) : startingReaders,
      rests_on: chooser.chosen().map(({ id }) => id),
    });
    await then();
  });
}

/** An answer that begins as a quote must not reach more people than its documents do. @param {string} api @param {Named[]} grounds */
async function sharedReaders(api, grounds) {
  /** @type {Api.Document[]} */
  const documents = await Promise.all(grounds.map(({ id }) => get(api + path`/documents/${id}`)));
  const lists = documents.flatMap(({ readers }) => (readers ? [readers] : []));
  return lists.at(0)?.filter((reader) => lists.every((list) => list.includes(reader)));
}
