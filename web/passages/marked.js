import { h } from "../ui/dom.js";

/**
 * A passage as it is stored, with each of `quotes` marked.
 * @param {string} text @param {string[]} quotes
 * @param {boolean} [areTerms] Search terms are folded and stemmed, so they mark any word that they begin.
 */
export function marked(text, quotes, areTerms = false) {
  const patterns = [...quotes]
    .sort((one, other) => other.length - one.length)
    .filter(Boolean)
    .map((quote) => {
      const literal = quote.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
      return areTerms && /^\w+$/.test(quote)
        ? `\\b${literal}${quote.length > 3 ? "\\w*" : "s?\\b"}`
        : literal;
    });
  const pieces = patterns.length
    ? text.split(new RegExp(`((?:${patterns.join("|")})+)`, areTerms ? "i" : ""))
    : [text];
  return h(
    "p",
    { class: "passage" },
    pieces.map((piece, at) => (at % 2 ? h("mark", {}, piece) : piece)),
  );
}
