// Marking a document as a right answer to a query, which stores a labelled question.

import { call, getAll } from "../api/client.js";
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
  /** @type {Api.LabelledQuestion | undefined} */
  let labelled = (await getAll(`${api}/questions`, "questions")).find((one) => one.question === question);
  let saving = Promise.resolve();
  /** @type {(() => void)[]} */
  const painters = [];
  const relevant = () => new Map(Object.entries(labelled?.relevant ?? {}));

  /** @param {string} id */
  async function toggle(id) {
    // Only this mark is sent, since someone else may have made others meanwhile.
    const marks = { question, relevant: { [id]: relevant().has(id) ? 0 : 1 } };
    labelled = await call("PATCH", `${api}/questions`, marks);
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
