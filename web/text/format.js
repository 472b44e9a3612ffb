// Sizes, times and places, in the page's language.

import { locale, t } from "./language.js";

/** @param {number} bytes */
export function size(bytes) {
  const [unit, scale] = bytes < 1e6 ? ["kB", 1e3] : ["MB", 1e6];
  return `${Math.max(bytes / scale, 0.1).toLocaleString(locale(), { maximumFractionDigits: 1 })} ${unit}`;
}

/** @param {string} time */
export const date = (time) =>
  new Date(time).toLocaleString(locale(), { dateStyle: "medium", timeStyle: "short" });

/** The time on the clocks of that zone, which it names. @param {string} time @param {string} timeZone */
export const zonedDate = (time, timeZone) =>
  `${new Date(time).toLocaleString(locale(), { dateStyle: "medium", timeStyle: "short", timeZone })} (${timeZone})`;

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return t("{n} ms", { n: Math.round(ms) });
  return ms < 90_000
    ? t("{n} s", { n: Math.round(ms / 100) / 10 })
    : t("{n} min", { n: Math.round(ms / 60_000) });
}

/** @param {Api.Place} place */
export function placeName({ page, page_end, sheet, row, row_end, time_s }) {
  if (page) {
    return page_end && page_end > page
      ? t("pages {from}–{to}", { from: page, to: page_end })
      : t("page {n}", { n: page });
  }
  if (row) {
    const rows =
      row_end && row_end > row ? t("rows {from}–{to}", { from: row, to: row_end }) : t("row {n}", { n: row });
    return dotted(sheet, rows);
  }
  return typeof time_s !== "number" ? (sheet ?? "") : new Date(time_s * 1000).toISOString().slice(11, 19);
}

/** Where a passage stands in the document with this title. @param {string} title @param {Omit<Api.Chunk, "id">} chunk @param {Api.Place} [place] */
export const whereabouts = (title, chunk, place = chunk) =>
  dotted(placeName(place), chunk.heading.filter((heading) => heading !== title).join(" › "));

/** @param {...(string | false | null | undefined)} parts */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** @param {string} text The service's messages are lowercase clauses. */
export const sentence = (text) => text.replace(/^[a-z]/, (letter) => letter.toUpperCase());
