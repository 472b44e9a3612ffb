// Marking a document as a right answer to a query, which stores a labelled question.

import { call, getAll, path } from "../api/client.js";
import { mayLabel } from "../app/caller.js";
import { t } from "../text/language.js";
import { button } from "../ui/controls.js";
import { fill } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/**
 * Returns a function that makes the button for a document.
 * @param {string} api @param {string} question
 */
export async function labelButtons(api, question) {
  if (!mayLabel()) return () => null;
  /** @returns {Promise<Labelled | undefined>} */
  const read = async () =>
    (await getAll(`${api}/questions`, "questions")).find((stored) => stored.question === question);
  let [labelled, saving] = [await read(), Promise.resolve()];
  /** @type {(() => void)[]} */
  const painters = [];
  const relevant = () => new Map(Object.entries(labelled?.relevant ?? {}));

  /** @param {string} id */
  async function toggle(id) {
    const grades = relevant();
    if (!grades.delete(id)) grades.set(id, 1);
    if (grades.size)
      await call("POST", `${api}/questions`, {
        id: labelled?.id,
        question,
        relevant: Object.fromEntries(grades),
      });
    else if (labelled) await call("DELETE", api + path`/questions/${labelled.id}`);
    labelled = await read();
    painters.forEach((paint) => paint());
  }

  return (/** @type {string} */ id) => {
    // Each save builds on the one before it.
    const save = () => (saving = saving.catch(() => {}).then(() => toggle(id)));
    const element = button("", save, {
      class: "button small",
      title: t("Evaluation uses the documents that you mark as right."),
    });
    const paint = () => {
      const isRight = relevant().has(id);
      fill(element, icon("check"), t(isRight ? "Marked as right" : "Mark as right")).ariaPressed =
        String(isRight);
    };
    painters.push(paint);
    paint();
    return element;
  };
}
