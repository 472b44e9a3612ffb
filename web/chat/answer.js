// A finished answer, with its sources and whatever its reader should know about it.

import { isAdministrator } from "../app/caller.js";
import { link } from "../app/routes.js";
import { openPanel } from "../passages/panel.js";
import { dotted, placeName } from "../text/format.js";
import { counted, t } from "../text/language.js";
import { iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { degradedNotices, notice, toast } from "../ui/feedback.js";
import { citedText } from "./cited.js";
import { toolCall } from "./tool-call.js";

/** What follows it in a refusal says what was not found. */
const FIRST_SENTENCE = /^[^.。]*[.。] ?/;

/** @param {string} base @param {string} question @param {Answer} reply */
export function answerParts(base, question, reply) {
  const { answer, citations, sources, unsupported = [] } = reply;
  if (answer === null)
    return [notice("plain", t("This answer was removed with a document that it drew on."))];
  const open = (/** @type {Api.Citation} */ citation) => {
    const source = sources.find(({ n }) => n === citation.n);
    if (source) openPanel(source.base, source, [citation]);
  };
  const search = h(
    "a",
    { class: "button small", href: link(base, "search", "", { q: question }) },
    t("See what search finds"),
  );
  return [
    ...(reply.tool_calls ?? []).map(toolCall),
    reply.refused
      ? notice(
          "plain",
          t("The documents do not answer this. Try other words, or add a document that does."),
          answer.replace(FIRST_SENTENCE, ""),
          search,
        )
      : h("div", { class: "prose" }, citedText(answer, citations, unsupported, open)),
    !reply.refused &&
      unsupported.length > 0 &&
      h(
        "p",
        { class: "legend" },
        h("span", { class: "unsupported" }, t("No source supports this")),
        " ",
        t("Check such sentences before you rely on them."),
      ),
    reply.truncated && notice("warning", t("The answer reached the model's length limit.")),
    reply.filtered && notice("warning", t("The provider's content filter ended the answer.")),
    ...degradedNotices(reply.degraded_reasons ?? {}),
    ...(reply.refused
      ? [nearestList(reply.nearest ?? [])]
      : [...sourceLists(sources, citations), footer(base, answer, reply)]),
  ];
}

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
    { class: "others" },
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
        source.date,
        source.in_force === false && t("Not in force"),
        placeName(citations.at(0) ?? source),
      ),
    ),
  );

/** @param {string} base @param {string} text @param {Answer} reply */
function footer(base, text, { mode, model, degraded_reasons }) {
  const copy = () => navigator.clipboard.writeText(text).then(() => toast(t("Copied")));
  const lacksModel = mode === "extractive" && !degraded_reasons?.chat && isAdministrator();
  return h(
    "footer",
    {},
    isSecureContext && iconButton("copy", t("Copy"), copy),
    mode === "extractive"
      ? t("Quoted from the documents.")
      : model && t("Written by the model “{name}”.", { name: model }),
    lacksModel && h("a", { href: link(base, "settings", "models") }, t("Connect a chat model")),
  );
}
