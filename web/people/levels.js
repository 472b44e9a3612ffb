// The levels of rights, as members and keys have them.

import { t } from "../text/language.js";
import { field, select } from "../ui/controls.js";

const NAMES = /** @type {const} */ ({
  read: "Ask, search and download",
  write: "Also change documents",
  admin: "Administer",
});

/** @param {Api.Level} level */
export const levelName = (level) => t(NAMES[level]);

/** @param {Api.Level[]} levels @param {Api.Level} [chosen] */
export const levelSelect = (levels, chosen) =>
  select(
    "level",
    levels.map((level) => [level, levelName(level)]),
    chosen,
  );

/** @param {Api.Level[]} levels */
export const levelField = (levels) =>
  field(
    t("Rights"),
    levelSelect(levels),
    t("Even the lowest level can download and export every document that it may read."),
  );
