// What the log of questions says about a base.

import { get, query } from "../api/client.js";
import { go, link } from "../app/routes.js";
import { dotted } from "../text/format.js";
import { counted, t } from "../text/language.js";
import { h } from "../ui/dom.js";
import { badge } from "../ui/feedback.js";
import { actions, card, row, rows } from "../ui/sections.js";
import { curateButton } from "./curated-form.js";
import { dayChart } from "./days.js";
import { askedRow, logOffNotice } from "./log.js";

const PERIODS = [7, 30, 90];

/** @param {import("../app/routes.js").Context} context */
export async function overview(context) {
  const { base, api, parameters, signal } = context;
  const period = PERIODS.find((days) => String(days) === parameters.get("days")) ?? 30;
  const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  /** @type {Api.Insights} */
  const { days, gaps, voted_down, most_cited, never_cited, never_cited_count } = await get(
    `${api}/insights${query({ days: period, time_zone })}`,
    signal,
  );
  const periodLink = (/** @type {number} */ n) =>
    h(
      "a",
      {
        class: "chip",
        href: link(base.name, "insights", "overview", { days: String(n) }),
        "aria-current": n === period && "true",
      },
      t("{n} days", { n }),
    );
  const times = (/** @type {number} */ n) => badge("plain", counted(n, "1 time", "{n} times"));
  const gapRow = (/** @type {Api.Gap} */ { question, count, wordings }) => {
    const others = wordings.filter((wording) => wording !== question);
    return row([question, times(count)], dotted(...others), [
      curateButton(api, { phrasings: [question, ...others] }),
    ]);
  };
  /** @param {{document_id: string, title: string, count?: number}} cited */
  const documentRow = ({ document_id, title, count }) =>
    row(h("a", { href: link(base.name, "documents", document_id) }, title), "", [
      count ? times(count) : null,
    ]);
  return [
    logOffNotice(base),
    card(t("Questions over time"), "", actions(PERIODS.map(periodLink)), dayChart(days, period)),
    listCard(t("Gaps"), t("Similar questions that the documents did not answer."), gaps.map(gapRow)),
    listCard(
      t("Answers voted down"),
      "",
      voted_down.map((asked) => askedRow(context, asked, () => go())),
    ),
    h(
      "div",
      { class: "chart" },
      listCard(t("Most cited"), "", most_cited.map(documentRow)),
      listCard(
        t("Never cited"),
        counted(never_cited_count, "1 document", "{n} documents"),
        never_cited.map(documentRow),
      ),
    ),
  ];
}

/** @param {string} title @param {string} summary @param {HTMLElement[]} items */
const listCard = (title, summary, items) =>
  card(title, summary, items.length ? rows(items) : h("p", { class: "hint" }, t("None in this period.")));
