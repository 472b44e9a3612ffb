// Markdown within a line. HTML is not read, and an image becomes a link, so an answer can load nothing.

import { h } from "../ui/dom.js";

/** @import { Child } from "../ui/dom.js" */
/** @typedef {{text: string, at: number, isCode?: boolean}} Span A part of the source, and where it starts. */
/** @typedef {(span: Span) => Child[]} Decorate Makes the nodes for plain text. */

// The bounds keep a line of unclosed signs from taking quadratic time.
const TOKEN = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<ticks>`{1,3})(?<code>[^`].{0,1000}?)\k<ticks>/,
    /!?\[(?<label>[^[\]]{0,300})\]\((?<target>[^\s()]{1,2000})(?: "[^"]{0,300}")?\)/,
    /\*\*(?<strong>[^\s].{0,1000}?)\*\*(?!\*)/,
    /~~(?<del>[^\s].{0,1000}?)~~/,
    /(?<![\w*])(?<sign>[*_])(?<em>[^\s*_](?:.{0,500}?[^\s*_])??)\k<sign>(?![\w*])/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "dg",
);
const STYLES = /** @type {const} */ (["strong", "del", "em"]);

/** @param {Span} span @param {number} start @param {number} [end] @returns {Span} */
export const cut = ({ text, at }, start, end) => ({ text: text.slice(start, end), at: at + start });

/** @param {Span} span @param {Decorate} decorate @returns {Child[]} */
export function inline(span, decorate) {
  /** @type {(Child | Child[])[]} */
  const nodes = [];
  let end = 0;
  for (const match of span.text.matchAll(TOKEN)) {
    nodes.push(decorate(cut(span, end, match.index)), token(match, span, decorate));
    end = match.index + match[0].length;
  }
  return [...nodes, decorate(cut(span, end))].flat();
}

/** @param {RegExpExecArray} match @param {Span} span @param {Decorate} decorate */
function token({ groups = {}, indices }, span, decorate) {
  const part = (/** @type {string} */ name) => {
    const [start, end] = indices?.groups?.[name] ?? [0, 0];
    return cut(span, start, end);
  };
  const style = STYLES.find((name) => groups[name]);
  if (style) return h(style, {}, inline(part(style), decorate));
  if (groups.code) return h("code", {}, decorate({ ...part("code"), isCode: true }));
  if (groups.escaped) return decorate(part("escaped"));
  const label = decorate(part(groups.label ? "label" : "target"));
  if (!/^(https?:\/\/|mailto:)/i.test(groups.target)) return label;
  return h(
    "a",
    { href: groups.target, title: groups.target, target: "_blank", rel: "noopener noreferrer" },
    label,
  );
}
