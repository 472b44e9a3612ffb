// Draws one line for each hit, through its rank in every stage.

import { t } from "../text/language.js";
import { svg } from "../ui/dom.js";

/** @typedef {{id: string, title: string, stages: import("./stages.js").Stage[], isExpected?: boolean}} Track */

const [LEFT, COLUMN, TOP, ROW, RADIUS] = [32, 84, 46, 34, 12];

/** @param {Track[]} tracks */
export function flowChart(tracks) {
  const columns = tracks[0].stages;
  const x = (/** @type {number} */ column) => LEFT + column * COLUMN;
  // Ranks run into the hundreds, so a column only keeps their order. Those that a stage missed come last.
  const orders = columns.map((_, column) => {
    const rank = (/** @type {Track} */ { stages }) => stages[column].rank ?? Number.MAX_SAFE_INTEGER;
    return tracks.toSorted((one, other) => rank(one) - rank(other));
  });

  /** @param {Track} track @param {number} index */
  function line(track, index) {
    const ys = orders.map((order) => TOP + order.indexOf(track) * ROW);
    const bend = (/** @type {number} */ column) => x(column) - COLUMN / 2;
    const d = ys
      .map((y, column) =>
        column
          ? `C${bend(column)} ${ys[column - 1]} ${bend(column)} ${y} ${x(column)} ${y}`
          : `M${x(0)} ${y}`,
      )
      .join("");
    const stops = track.stages.map(({ rank }, column) =>
      svg(
        "g",
        { class: rank ? "stop" : "stop missed", transform: `translate(${x(column)} ${ys[column]})` },
        svg("circle", { r: RADIUS }),
        svg("text", {}, String(rank ?? "–")),
      ),
    );
    return svg(
      "g",
      { class: `track ${track.isExpected ? "expected" : hue(index)}`, "data-track": track.id },
      svg("title", {}, track.title),
      svg("path", { d }),
      stops,
    );
  }

  const viewBox = `0 0 ${x(columns.length - 1) + LEFT} ${TOP + tracks.length * ROW - RADIUS}`;
  return svg(
    "svg",
    { class: "flow", viewBox, role: "img", "aria-label": t("The rank of each hit in each stage") },
    columns.map(({ name }, column) => svg("text", { class: "column", x: x(column), y: 12 }, name)),
    // The best hits are drawn last, over the others.
    tracks.map(line).reverse(),
  );
}

/** The first five hits have colours of their own. @param {number} index */
export const hue = (index) => `hue-${Math.min(index + 1, 6)}`;
