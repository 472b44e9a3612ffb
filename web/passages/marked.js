import { h } from "../ui/dom.js";

const CELL_BREAK = " | ";

/**
 * A passage as it is stored, with each of `quotes` marked. Its rows are drawn as tables.
 * @param {string} text @param {string[]} quotes @param {boolean} [areTerms] Search terms are folded and stemmed.
 */
export function marked(text, quotes, areTerms = false) {
  const isMarked = markedPlaces(text, quotes, areTerms);

  /** @param {Piece} piece */
  function words({ text, at }) {
    const flags = isMarked.subarray(at, at + text.length).join("");
    return [...flags.matchAll(/0+|1+/g)].map(({ 0: run, index }) => {
      const part = text.slice(index, index + run.length);
      return run[0] === "1" ? h("mark", {}, part) : part;
    });
  }

  /** @param {Piece} line @param {"th" | "td"} tag */
  const row = (line, tag) =>
    h(
      "tr",
      {},
      split(line, CELL_BREAK).map((cell) => h(tag, {}, words(cell))),
    );

  const blocks = split({ text, at: 0 }, "\n\n").map((block) => {
    const [head, ...body] = split(block, "\n");
    const isTable = body.length > 0 && [head, ...body].every((line) => line.text.includes(CELL_BREAK));
    if (!isTable) return h("p", {}, words(block));
    const table = h(
      "table",
      {},
      row(head, "th"),
      body.map((line) => row(line, "td")),
    );
    return h("div", { class: "scrolls", tabindex: 0 }, table);
  });
  return h("div", { class: "passage" }, blocks);
}

/** @typedef {{text: string, at: number}} Piece */

/** @param {Piece} piece @param {string} separator @returns {Piece[]} */
function split({ text, at }, separator) {
  let next = at;
  return text.split(separator).map((part) => {
    const piece = { text: part, at: next };
    next += part.length + separator.length;
    return piece;
  });
}

/** A flag for each character of `text`. @param {string} text @param {string[]} quotes @param {boolean} areTerms */
function markedPlaces(text, quotes, areTerms) {
  const flags = new Uint8Array(text.length);
  for (const quote of quotes.filter(Boolean)) {
    const literal = quote.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const pattern = areTerms && /^\w+$/.test(quote) ? wordsOfStem(quote) : literal;
    for (const { 0: match, index } of text.matchAll(new RegExp(pattern, areTerms ? "gi" : "g")))
      flags.fill(1, index, index + match.length);
  }
  return flags;
}

/** A stem need not begin its words: `polici` is that of "policy", and `make` that of "making". @param {string} stem */
function wordsOfStem(stem) {
  const start = stem.replace(/i$/, "[iy]").replace(/e$/, "(?:e|(?=ing))");
  return `\\b${start}${stem.length > 3 ? "\\w*" : `(?:e?s|d|${stem.at(-1)}?(?:ed|ing))?\\b`}`;
}
