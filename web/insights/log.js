// The questions that a base was asked, from every way in.

import { call, path } from "../api/client.js";
import { saveRoute } from "../api/save.js";
import { mayLabel } from "../app/caller.js";
import { link } from "../app/routes.js";
import { principalName } from "../people/readers.js";
import { date, dotted, duration } from "../text/format.js";
import { t } from "../text/language.js";
import { button, iconButton, select, smallButton } from "../ui/controls.js";
import { confirmThen } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { badge, notice, toastError } from "../ui/feedback.js";
import { icon } from "../ui/icons.js";
import { pagedRows } from "../ui/paged.js";
import { actions, row } from "../ui/sections.js";
import { curateButton } from "./curated-form.js";

/** @import { Context } from "../app/routes.js" */

const OUTCOMES = /** @type {const} */ ({
  answered: ["good", "Answered"],
  curated: ["good", "Curated answer"],
  refused: ["warning", "Not answered"],
  small_talk: ["plain", "Small talk"],
  searched: ["plain", "Searched"],
});
const VOTES = /** @type {const} */ ({ up: ["good", "Voted up"], down: ["bad", "Voted down"] });
const ways = () => ({
  page: t("Web page"),
  api: "API",
  openai: "OpenAI API",
  mcp: "MCP",
  dify: "Dify",
  widget: t("Widget"),
});

/** @param {Context} context */
export async function questionLog(context) {
  const route = `${context.api}/asked`;
  const { parts, refresh } = pagedRows(
    route,
    "asked",
    (asked) => askedRow(context, asked, () => refresh()),
    t("No question matches."),
  );

  /** @param {string} name @param {string} any @param {typeof OUTCOMES | typeof VOTES} kinds */
  function filter(name, any, kinds) {
    const choice = select(name, [
      ["", any],
      ...Object.entries(kinds).map(([value, [, words]]) => [value, t(words)]),
    ]);
    choice.ariaLabel = any;
    choice.onchange = () => refresh({ outcome: outcome.value, vote: vote.value }).catch(toastError);
    return choice;
  }

  const [outcome, vote] = [
    filter("outcome", t("Any outcome"), OUTCOMES),
    filter("vote", t("Any vote"), VOTES),
  ];
  const save = button(t("Export all as CSV"), () =>
    saveRoute(`${route}/export`, `${context.base.name}-questions.csv`),
  );
  await refresh();
  return [
    logOffNotice(context.base),
    h("div", { class: "toolbar" }, h("div", { class: "finder" }, outcome, vote), save),
    ...parts,
  ];
}

/** @param {Api.Base} base */
export const logOffNotice = ({ name, question_log_days }) =>
  !question_log_days &&
  notice(
    "plain",
    t("This base keeps no questions."),
    "",
    h("a", { class: "button small", href: link(name, "settings", "base") }, t("Settings")),
  );

/** @param {Context} context @param {Api.Asked} asked @param {() => unknown} onDeleted */
export function askedRow({ base, api }, asked, onDeleted) {
  const { id, at, by, way, question, outcome, answer, ms, sources, vote, comment } = asked;
  const route = api + path`/asked/${id}`;
  const cited = sources.filter((source) => source.cited);
  const remove = () =>
    confirmThen(t("Delete this question from the log?"), question, t("Delete"), () =>
      call("DELETE", route).then(onDeleted),
    );
  const label = smallButton(t("Keep as a labelled question"), async () => {
    await call("POST", `${route}/label`);
    fill(label, icon("check"), t("Kept for evaluation"));
  });
  const draft = {
    phrasings: [question],
    // An answer that someone found wrong is no start for a right one.
    answer: outcome === "answered" && vote !== "down" ? answer?.replace(/ ?\[\d+\]/g, "") : "",
    rests_on: cited,
  };
  const marks = [OUTCOMES[outcome], ...(vote ? [VOTES[vote]] : [])];
  const linked = (/** @type {(typeof sources)[number]} */ { document_id, title }) =>
    h("small", {}, h("a", { href: link(base.name, "documents", document_id) }, title));
  return row(
    [question, ...marks.map(([tone, words]) => badge(tone, t(words)))],
    dotted(date(at), by && principalName(by), ways()[way], duration(ms)),
    [iconButton("remove", t("Delete “{name}”", { name: question }), remove)],
    comment && h("blockquote", { class: "said" }, comment),
    answer && h("details", {}, h("summary", {}, t("Answer")), h("p", { class: "passage" }, answer)),
    actions(
      outcome !== "curated" && curateButton(api, draft),
      mayLabel() && cited.length > 0 && vote !== "down" && label,
      cited.map(linked),
    ),
  );
}
