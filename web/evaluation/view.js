import { call, getAll, path } from "../api/client.js";
import { mayLabel } from "../app/caller.js";
import { go, link } from "../app/routes.js";
import { counted, t } from "../text/language.js";
import { button, iconButton } from "../ui/controls.js";
import { confirmThen } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { badge, emptyState, errorNotice, notice, waiting } from "../ui/feedback.js";
import { actions, card, heading, row, rows } from "../ui/sections.js";
import { chart } from "./chart.js";

const QUESTIONS_SHOWN = 200;
/** So few are measured without being asked. */
const QUICK_QUESTIONS = 10;

/** @param {import("../app/routes.js").Context} context */
export async function evaluationView({ base, api, signal }) {
  /** @type {Api.LabelledQuestion[]} */
  const questions = await getAll(`${api}/questions`, "questions");
  const title = (/** @type {import("../ui/dom.js").Child} */ action) =>
    heading(t("Evaluation"), t("How well search finds the documents that you marked as right."), action);
  if (!questions.length) {
    const search = h("a", { class: "button primary", href: link(base.name, "search") }, t("Go to search"));
    return h(
      "div",
      { class: "page wide" },
      title(null),
      emptyState(
        t("No labelled questions yet"),
        t("Search for a question, and mark the hit that answers it."),
        search,
      ),
    );
  }

  /** @param {Api.LabelledQuestion} labelled @param {import("../ui/dom.js").Child} action */
  const questionRow = ({ question, relevant }, action) => {
    const explain = (/** @type {string} */ text, expect = "") =>
      h("a", { href: link(base.name, "search", "", { q: question, expect }) }, text);
    return row(
      explain(question),
      "",
      [action],
      actions(Object.keys(relevant).map((id) => h("small", {}, explain(id, id)))),
    );
  };

  const outcome = h("div", { class: "stack" });
  async function evaluate() {
    fill(outcome, waiting(t("Searching for each question in four ways…")));
    try {
      /** @type {Evaluation} */
      const evaluation = await call("POST", `${api}/evaluate`, {}, signal);
      const worst = evaluation.worst.map((miss) =>
        questionRow(miss, badge("warning", `nDCG ${miss.ndcg.toFixed(2)}`)),
      );
      fill(
        outcome,
        chart(evaluation),
        h(
          "p",
          { class: "hint" },
          counted(
            evaluation.questions,
            "Measured on 1 question; 1.00 is best. Answers use the last bar.",
            "Measured on {n} questions; 1.00 is best. Answers use the last bar.",
          ),
        ),
        evaluation.left_out > 0 &&
          notice(
            "plain",
            counted(
              evaluation.left_out,
              "1 question was left out, because its documents are gone.",
              "{n} questions were left out, because their documents are gone.",
            ),
          ),
        worst.length > 0 &&
          card(
            t("Where search did worst"),
            t("Open a right document to see where search put it."),
            rows(worst),
          ),
      );
    } catch (error) {
      fill(outcome, errorNotice(error));
    }
  }
  const run = button(t("Evaluate"), evaluate, { class: "button primary" });
  if (questions.length <= QUICK_QUESTIONS) run.click();

  const remove = (/** @type {Api.LabelledQuestion} */ { id, question }) =>
    mayLabel() &&
    iconButton("remove", t("Delete “{name}”", { name: question }), () =>
      confirmThen(t("Delete this labelled question?"), question, t("Delete"), () =>
        call("DELETE", api + path`/questions/${id}`).then(() => go()),
      ),
    );
  const newest = questions.slice(-QUESTIONS_SHOWN).reverse();
  const summary =
    newest.length < questions.length
      ? t("The newest {shown} of {n}.", { shown: newest.length, n: questions.length })
      : "";
  return h(
    "div",
    { class: "page wide" },
    title(run),
    outcome,
    card(
      t("Labelled questions"),
      summary,
      rows(newest.map((labelled) => questionRow(labelled, remove(labelled)))),
    ),
  );
}
