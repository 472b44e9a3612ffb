// The way to the folder that is shown, and the folders within it.

import { t } from "../text/language.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { actions } from "../ui/sections.js";

/**
 * @param {string} folder Empty, or ends in a slash. @param {Api.Folder[]} within
 * @param {(folder: string) => unknown} open @param {() => unknown} ask
 */
export function folderBar(folder, within, open, ask) {
  const ways = [
    "",
    ...[...folder.matchAll(/\/+/g)].map((slash) => folder.slice(0, slash.index + slash[0].length)),
  ];
  const crumb = (/** @type {string} */ way, /** @type {number} */ at) =>
    button(at ? way.slice(ways[at - 1].length) : t("All folders"), () => open(way), {
      class: "button quiet small",
      "aria-current": way === folder && "location",
    });
  const chip = (/** @type {Api.Folder} */ { path, documents }) =>
    button(
      [icon("folder"), path.slice(folder.length, -1) || "/", " ", h("small", {}, String(documents))],
      () => open(path),
      {
        class: "chip",
      },
    );
  return h(
    "nav",
    { class: "stack", "aria-label": t("Folders"), hidden: !folder && !within.length },
    folder && actions(ways.map(crumb), button(t("Ask in this folder"), ask, { class: "button small" })),
    actions(within.map(chip)),
  );
}
