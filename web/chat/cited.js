// An answer's text, with its marks as buttons and its unsupported sentences underlined.

import { t } from "../text/language.js";
import { h } from "../ui/dom.js";
import { markdown } from "./markdown.js";

/** Brackets right after a name or an equals sign are code, as in `argv[1]`. */
const MARK = /(?:(?<!=) |(?<![\w= ]))\[(\d+)\]/g;

/**
 * @param {string} text @param {Api.Citation[]} citations One for each mark, in order; none while the text is streaming.
 * @param {string[]} unsupported @param {(citation: Api.Citation) => void} open
 */
export function citedText(text, citations, unsupported, open) {
  const waiting = [...citations];
  const isDoubted = doubtedPlaces(text, unsupported);

  /** @type {import("./inline.js").Decorate} */
  const words = ({ text, at }) => {
    const nodes = [];
    for (let start = 0, end = 1; start < text.length; end += 1) {
      if (end < text.length && isDoubted[at + end] === isDoubted[at + start]) continue;
      const run = text.slice(start, end);
      nodes.push(
        isDoubted[at + start]
          ? h("span", { class: "unsupported", title: t("No source supports this") }, run)
          : run,
      );
      start = end;
    }
    return nodes;
  };

  return markdown(text, (span) => {
    if (span.isCode) return words(span);
    /** @type {import("../ui/dom.js").Child[]} */
    const nodes = [];
    let end = 0;
    for (const { 0: whole, 1: n, index } of span.text.matchAll(MARK)) {
      nodes.push(...words({ text: span.text.slice(end, index), at: span.at + end }));
      end = index + whole.length;
      const citation = waiting.at(0)?.n === Number(n) && waiting.shift();
      nodes.push(citation ? markButton(citation, open) : h("span", { class: "mark pending" }, n));
    }
    return [...nodes, ...words({ text: span.text.slice(end), at: span.at + end })];
  });
}

/** Says what the underlining means, if there is any. @param {string[]} unsupported */
export const doubtLegend = (unsupported) =>
  unsupported.length > 0 &&
  h(
    "p",
    { class: "legend" },
    h("span", { class: "unsupported" }, t("No source supports this")),
    " ",
    t("Check such sentences before you rely on them."),
  );

/** @param {Api.Citation} citation @param {(citation: Api.Citation) => void} open */
function markButton(citation, open) {
  const { n, verified, quote } = citation;
  const label = t(verified ? "Source {n}" : "Source {n}, not verified", { n });
  return h(
    "button",
    {
      class: verified ? "mark" : "mark unverified",
      "aria-label": label,
      title: quote,
      onclick: () => open(citation),
    },
    String(n),
  );
}

/**
 * A flag for each character of `text`. The service lists the sentences without their marks.
 * @param {string} text @param {string[]} sentences
 */
function doubtedPlaces(text, sentences) {
  const flags = new Uint8Array(text.length);
  if (!sentences.length) return flags;
  const blanked = text.replace(MARK, (mark) => "\0".repeat(mark.length));
  const places = [...flags.keys()].filter((at) => blanked[at] !== "\0");
  const plain = blanked.replaceAll("\0", "");
  let end = 0;
  for (const sentence of sentences) {
    const start = plain.indexOf(sentence, end);
    if (start < 0) continue;
    end = start + sentence.length;
    flags.fill(1, places[start], places[end - 1] + 1);
  }
  return flags;
}
