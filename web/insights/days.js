// A bar for each day, stacked by what became of its questions.

import { dotted } from "../text/format.js";
import { locale, t } from "../text/language.js";
import { h, svg } from "../ui/dom.js";

const SERIES = /** @type {const} */ ([
  ["answered", "Answered"],
  ["refused", "Not answered"],
  ["searched", "Searched"],
]);
const GAP = 0.15;

/** @param {Api.Day[]} days Those with no question may be missing. @param {number} period */
export function dayChart(days, period) {
  const dates = Array.from({ length: period }, (_, at) => daysAgo(period - 1 - at));
  const most = Math.max(1, ...days.map(({ answered, refused, searched }) => answered + refused + searched));

  /** @param {Date} date @param {number} at */
  function bar(date, at) {
    // Swedish writes a local date as the API does.
    const counts = days.find(({ day }) => day === date.toLocaleDateString("sv"));
    if (!counts) return null;
    let y = most;
    return svg(
      "g",
      {},
      svg(
        "title",
        {},
        dotted(shortDate(date), ...SERIES.map(([name, words]) => `${t(words)} ${counts[name]}`)),
      ),
      SERIES.map(([name]) =>
        svg("rect", {
          class: name,
          x: at + GAP,
          y: (y -= counts[name]),
          width: 1 - 2 * GAP,
          height: counts[name],
        }),
      ),
    );
  }

  const total = (/** @type {(typeof SERIES)[number]} */ [name, words]) =>
    h(
      "span",
      { class: name },
      t(words),
      " ",
      h("b", {}, days.reduce((sum, day) => sum + day[name], 0).toLocaleString(locale())),
    );
  return h(
    "div",
    { class: "days" },
    h("div", { class: "totals" }, SERIES.map(total)),
    h("small", {}, String(most)),
    svg(
      "svg",
      {
        viewBox: `0 0 ${period} ${most}`,
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": t("Questions over time"),
      },
      dates.map(bar),
    ),
    h(
      "div",
      { class: "ends" },
      [dates[0], new Date()].map((date) => h("small", {}, shortDate(date))),
    ),
  );
}

/** @param {number} days */
function daysAgo(days) {
  const date = new Date();
  date.setDate(date.getDate() - days);
  return date;
}

/** @param {Date} date */
const shortDate = (date) => date.toLocaleDateString(locale(), { month: "short", day: "numeric" });
