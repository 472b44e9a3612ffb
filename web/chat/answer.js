// A finished answer, with its sources and whatever its reader should know about it.

import { isAdministrator, may } from "../app/caller.js";
import { link } from "../app/routes.js";
import { curateButton } from "../insights/curated-form.js";
import { openPanel } from "../passages/panel.js";
import { figuresOf } from "../passages/pictures.js";
import { dotted, placeName } from "../text/format.js";
import { counted, t } from "../text/language.js";
import { iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { degradedNotices, notice, toast } from "../ui/feedback.js";
import { citedText, doubtLegend } from "./cited.js";
import { toolCall } from "./tool-call.js";
import { voteControls } from "./vote.js";

/** @import { Context } from "../app/routes.js" */

/** What follows it in a refusal says what was not found. */
const FIRST_SENTENCE = /^[^.。]*[.。] ?/;

/** @param {Context} context @param {string} question @param {Answer} reply */
export function answerParts(context, question, reply) {
  const { answer, citations, sources, unsupported = [] } = reply;
  if (answer === null)
    return [notice("plain", t("This answer was removed with a document that it drew on."))];
  const open = (/** @type {Api.Citation} */ citation) => {
    const source = sources.find(({ n }) => n === citation.n);
    if (source) openPanel(source.base, source, [citation]);
  };
  const search = h(
    "a",
    { class: "button small", href: link(context.base.name, "search", "", { q: question }) },
    t("See what search finds"),
  );
  return [
    ...(reply.tool_calls ?? []).map(toolCall),
    reply.refused
      ? notice(
          "plain",
          t(
            may("write")
              ? "The documents do not answer this. Try other words, or add a document that does."
              : "The documents do not answer this. Try other words.",
          ),
          answer.replace(FIRST_SENTENCE, ""),
          search,
          may("write") && curateButton(context.api, { phrasings: [question] }),
        )
      : h("div", { class: "prose" }, citedText(answer, citations, unsupported, open)),
    !reply.refused && doubtLegend(unsupported),
    citedFigures(sources, citations),
    reply.truncated && notice("warning", t("The answer reached the model's length limit.")),
    reply.filtered && notice("warning", t("The provider's content filter ended the answer.")),
    ...degradedNotices(reply.degraded_reasons ?? {}),
    ...(reply.refused ? [nearestList(reply.nearest ?? [])] : sourceLists(sources, citations)),
    searchedFor(reply),
    ...footer(context, answer, reply),
  ];
}

/** @param {Api.Source[]} sources @param {Api.Citation[]} citations */
function citedFigures(sources, citations) {
  const figures = sources.flatMap((source) => {
    const own = citations.filter(({ n }) => n === source.n);
    return source.base && own.length
      ? figuresOf(source.base, source, () => openPanel(source.base, source, own))
      : [];
  });
  return h("div", { class: "figures" }, figures);
}

/** @param {Answer} reply */
const searchedFor = ({ queries = [] }) =>
  queries.length > 0 &&
  h(
    "details",
    { class: "others" },
    h("summary", {}, t("What was searched")),
    h(
      "ul",
      { class: "hint" },
      queries.map((words) => h("li", {}, words)),
    ),
  );

/** The sources that are cited, and folded away, those that were only read. @param {Api.Source[]} sources @param {Api.Citation[]} citations */
function sourceLists(sources, citations) {
  const citing = (/** @type {Api.Source} */ source) => citations.filter(({ n }) => n === source.n);
  const chip = (/** @type {Api.Source} */ source) => sourceChip(source, citing(source));
  const others = sources.filter((source) => !citing(source).length);
  return [
    h("div", { class: "sources" }, sources.filter((source) => citing(source).length).map(chip)),
    others.length > 0 &&
      h(
        "details",
        { class: "others" },
        h("summary", {}, counted(others.length, "1 more passage was read", "{n} more passages were read")),
        h("div", { class: "sources" }, others.map(chip)),
      ),
  ];
}

/** @param {Api.Source[]} nearest */
const nearestList = (nearest) =>
  nearest.length > 0 &&
  h(
    "details",
    { class: "others", open: true },
    h("summary", {}, t("The nearest passages")),
    h(
      "div",
      { class: "sources" },
      nearest.map((source) => sourceChip(source, [])),
    ),
  );

/** @param {Api.Source} source @param {Api.Citation[]} citations */
const sourceChip = (source, citations) =>
  h(
    "button",
    { class: "source", onclick: () => openPanel(source.base, source, citations) },
    h("span", { class: "mark" }, String(source.n)),
    h("span", { class: "name" }, source.title),
    h(
      "small",
      {},
      dotted(
        source.curated && t("Curated answer"),
        source.date,
        source.edition,
        source.in_force === false && t("Not in force"),
        placeName(citations.at(0) ?? source),
      ),
    ),
  );

/** @param {Context} context @param {string} text @param {Answer} reply */
function footer({ base, api }, text, reply) {
  const { mode, refused, degraded_reasons } = reply;
  const copy = () => navigator.clipboard.writeText(text).then(() => toast(t("Copied")));
  const lacksModel = mode === "extractive" && !refused && !degraded_reasons?.chat && isAdministrator();
  const { buttons, comment } = voteControls(api, reply);
  const line = h(
    "footer",
    {},
    isSecureContext && !refused && iconButton("copy", t("Copy"), copy),
    buttons,
    !refused && authorship(reply),
    lacksModel && h("a", { href: link(base.name, "settings", "models") }, t("Connect a chat model")),
  );
  return [line, comment];
}

/** @param {Answer} reply */
function authorship({ mode, model }) {
  if (mode === "curated") return t("Written by an editor of this base.");
  if (mode === "extractive") return t("Quoted from the documents.");
  return model && t("Written by the model “{name}”.", { name: model });
}
