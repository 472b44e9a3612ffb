// Builds nodes. A string always becomes a text node, so nothing from a document or a model is ever markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {...(Child | Child[])} children
 */
export const h = (tag, attributes = {}, ...children) =>
  fill(set(document.createElement(tag), attributes), ...children);

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {...(Child | Child[])} children
 */
export const svg = (tag, attributes = {}, ...children) =>
  fill(set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat()) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/**
 * Returns a function that draws a list, and leaves alone the rows whose items did not change, so that a refresh
 * takes no focus or selection away.
 * @template Item
 * @param {Element} list @param {(item: Item) => Element} draw
 */
export function steadyRows(list, draw) {
  /** @type {Map<string, Element>} */
  let rows = new Map();
  return (/** @type {Item[]} */ items) => {
    const before = rows;
    rows = new Map();
    for (const item of items) {
      const key = JSON.stringify(item);
      rows.set(key, before.get(key) ?? draw(item));
    }
    before.forEach((row, key) => rows.has(key) || row.remove());
    [...rows.values()].forEach(
      (row, at) => list.children[at] === row || list.insertBefore(row, list.children[at] ?? null),
    );
  };
}

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes
 */
function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value || value === 0 || value === "") element.setAttribute(name, String(value));
  }
  return element;
}
