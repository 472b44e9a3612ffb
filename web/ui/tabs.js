// A view that is made of sections, of which the address names one.

import { link } from "../app/routes.js";
import { t } from "../text/language.js";
import { h } from "./dom.js";

/** @import { Context } from "../app/routes.js" */
/** @import { Child } from "./dom.js" */
/**
 * @typedef {object} Section
 * @property {string} name
 * @property {import("../text/language.js").Words} title
 * @property {(context: Context) => Promise<Child | Child[]>} draw
 */

/**
 * @param {Context} context @param {string} view
 * @param {[label: string, sections: Section[]][]} groups Each has a line of its own.
 */
export async function tabbed(context, view, groups) {
  const filled = groups.filter(([, sections]) => sections.length);
  const all = filled.flatMap(([, sections]) => sections);
  const shown = all.find(({ name }) => name === context.item) ?? all[0];
  const tab = (/** @type {Section} */ { name, title }) =>
    h(
      "a",
      {
        class: "chip",
        href: link(context.base.name, view, name),
        "aria-current": name === shown.name && "page",
      },
      t(title),
    );
  const lines = filled.map(([label, sections]) =>
    h(
      "nav",
      { class: "actions tabs", "aria-label": label },
      filled.length > 1 && h("small", {}, label),
      sections.map(tab),
    ),
  );
  return [h("div", { class: "stack" }, lines), await shown.draw(context)].flat();
}
