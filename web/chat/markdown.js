// The blocks of Markdown that chat models write. Every piece of text keeps its place in the source, so that
// citations can be laid over it. Any start of a text can be drawn, as a stream needs.

import { h } from "../ui/dom.js";
import { cut, inline } from "./inline.js";

/** @import { Decorate, Span } from "./inline.js" */
/** @typedef {(lines: Span[], at: number, decorate: Decorate, depth: number) => [HTMLElement, number]} Reader Returns a block, and the line after it. */

const MAX_DEPTH = 8;
const FENCE = /^\s*(```+|~~~+)[^`]*$/;
const HEADING = /^ {0,3}#{1,6} +/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( *)(?:[-*+•]|(\d{1,9})[.)]) +/;
const TABLE_RULE = /^(?=[^|]*\|)(?=[^-]*-)[-|: ]+$/;
const FIELD = /^([^:|]{1,80}): /;

/** @param {string} source @param {Decorate} decorate */
export function markdown(source, decorate) {
  const lines = [...source.matchAll(/^.*$/gm)].map((match) => ({ text: match[0], at: match.index }));
  // Between the two halves of a CRLF there is no line.
  return blocks(
    lines.filter(({ at }) => source[at - 1] !== "\r" || source[at] !== "\n"),
    decorate,
    0,
  );
}

/** @param {Span[]} lines @param {Decorate} decorate @param {number} depth */
function blocks(lines, decorate, depth) {
  const nodes = [];
  for (let at = 0; at < lines.length;) {
    if (isBlank(lines[at])) {
      at += 1;
      continue;
    }
    const [node, next] = (readerAt(lines, at, depth) ?? paragraph)(lines, at, decorate, depth);
    nodes.push(node);
    at = next;
  }
  return nodes;
}

/** @param {Span[]} lines @param {number} at @param {number} depth @returns {Reader | undefined} */
function readerAt(lines, at, depth) {
  const { text } = lines[at];
  if (FENCE.test(text)) return code;
  if (HEADING.test(text)) return heading;
  if (RULE.test(text)) return () => [h("hr"), at + 1];
  if (QUOTE.test(text) && depth < MAX_DEPTH) return quote;
  if (ITEM.test(text) && depth < MAX_DEPTH) return list;
  if (text.includes("|") && TABLE_RULE.test(lines[at + 1]?.text ?? "")) return table;
  if (namesOf(lines[at])) return records;
}

/** @type {Reader} */
function paragraph(lines, at, decorate, depth) {
  const end = endOf(lines, at + 1, (line, index) => !isBlank(line) && !readerAt(lines, index, depth));
  return [
    h(
      "p",
      {},
      lines.slice(at, end).flatMap((line, index) => [index > 0 && h("br"), ...inline(line, decorate)]),
    ),
    end,
  ];
}

/** @type {Reader} */
function heading(lines, at, decorate) {
  return [h("h3", {}, inline(after(lines[at], HEADING), decorate)), at + 1];
}

/** @type {Reader} */
function code(lines, at, decorate) {
  const fence = FENCE.exec(lines[at].text)?.[1] ?? "";
  const end = endOf(lines, at + 1, ({ text }) => !text.trimStart().startsWith(fence));
  const body = lines.slice(at + 1, end).flatMap((line) => [...decorate({ ...line, isCode: true }), "\n"]);
  // A citation's mark may follow the closing fence.
  const rest = lines[end] ? decorate(after(lines[end], /^[\s`~]+/)) : [];
  return [h("pre", { tabindex: 0 }, h("code", {}, body), rest), end + 1];
}

/** @type {Reader} */
function quote(lines, at, decorate, depth) {
  const end = endOf(lines, at, ({ text }) => QUOTE.test(text));
  return [
    h(
      "blockquote",
      {},
      blocks(
        lines.slice(at, end).map((line) => after(line, QUOTE)),
        decorate,
        depth + 1,
      ),
    ),
    end,
  ];
}

/** @type {Reader} */
function list(lines, at, decorate, depth) {
  const [indent, start] = [ITEM.exec(lines[at].text)?.[1].length ?? 0, ITEM.exec(lines[at].text)?.[2]];
  const isItem = (/** @type {Span | undefined} */ line) => {
    const match = ITEM.exec(line?.text ?? "");
    return match && match[1].length <= indent + 1 && !match[2] === !start;
  };
  const items = [];
  while (isItem(lines[at])) {
    const first = after(lines[at], ITEM);
    const width = first.at - lines[at].at;
    const end = endOf(lines, at + 1, (line) => isBlank(line) || indentOf(line) > indent + 1);
    const rest = lines.slice(at + 1, end).map((line) => cut(line, Math.min(indentOf(line), width)));
    items.push(h("li", {}, blocks([first, ...rest], decorate, depth + 1)));
    at = end;
  }
  return [start ? h("ol", { start }, items) : h("ul", {}, items), at];
}

/** @type {Reader} */
function table(lines, at, decorate) {
  const columns = cellsOf(lines[at + 1]).length;
  const row = (/** @type {Span} */ line, /** @type {"th" | "td"} */ tag) => {
    const cells = cellsOf(line).map((cell) => inline(cell, decorate));
    // What follows the last bar, such as a citation's mark, joins the last cell.
    return h(
      "tr",
      {},
      [...cells.slice(0, columns - 1), cells.slice(columns - 1).flat()].map((cell) => h(tag, {}, cell)),
    );
  };
  const end = endOf(lines, at + 2, ({ text }) => text.includes("|"));
  const body = h(
    "tbody",
    {},
    lines.slice(at + 2, end).map((line) => row(line, "td")),
  );
  return [h("div", { class: "scrolls" }, h("table", {}, h("thead", {}, row(lines[at], "th")), body)), end];
}

/** Rows that are quoted with their columns' names, as `SKU: A-1 | Stock: 3`. @type {Reader} */
function records(lines, at, decorate) {
  const names = namesOf(lines[at]) ?? [];
  const end = endOf(lines, at, (line) => String(namesOf(line)) === String(names));
  const value = (/** @type {Span} */ cell) => h("td", {}, decorate(after(cell, /^[^:]*: /)));
  const head = h(
    "tr",
    {},
    names.map((name) => h("th", {}, name)),
  );
  const rows = lines.slice(at, end).map((line) => h("tr", {}, fieldsOf(line).map(value)));
  return [h("div", { class: "scrolls" }, h("table", {}, h("thead", {}, head), h("tbody", {}, rows))), end];
}

/** The names of a line's fields, if it is two or more fields and nothing else. @param {Span} line */
function namesOf(line) {
  const names = fieldsOf(line).map(({ text }) => FIELD.exec(text.trimStart())?.[1] ?? "");
  return names.length > 1 && names.every(Boolean) ? names : null;
}

/** @param {Span} line @returns {Span[]} */
function fieldsOf({ text, at }) {
  let start = at;
  return text.split(" | ").map((field) => {
    const span = { text: field, at: start };
    start += field.length + 3;
    return span;
  });
}

/** @param {Span} line */
function cellsOf(line) {
  const { text, at } = after(line, /^\s*\|?/);
  const cells = text.trimEnd().matchAll(/((?:\\.|[^|])*)\||((?:\\.|[^|])+)/g);
  return [...cells].map((match) => ({ text: match[1] ?? match[2], at: at + match.index }));
}

/** @param {Span[]} lines @param {number} at @param {(line: Span, index: number) => boolean} belongs */
function endOf(lines, at, belongs) {
  while (at < lines.length && belongs(lines[at], at)) at += 1;
  return at;
}

/** @param {Span} line @param {RegExp} prefix */
const after = (line, prefix) => cut(line, prefix.exec(line.text)?.[0].length ?? 0);

/** @param {Span} line */
const isBlank = ({ text }) => !text.trim();

/** @param {Span} line */
const indentOf = ({ text }) => text.length - text.trimStart().length;
