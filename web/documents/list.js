// The documents of a base, a page at a time, kept current.

import { call, get, query } from "../api/client.js";
import { may } from "../app/caller.js";
import { link } from "../app/routes.js";
import { t } from "../text/language.js";
import { button, iconButton, input } from "../ui/controls.js";
import { fill, h, steadyRows } from "../ui/dom.js";
import { poll } from "../ui/poll.js";
import { row, rows } from "../ui/sections.js";
import { uploadEvents } from "./queue.js";
import { askToDelete, facts, faults, readingProgress, statusBadge } from "./state.js";
import { readingSummary } from "./summary.js";

const PAGE = 50;
const FILTERS = /** @type {const} */ ([
  ["", "All"],
  ["ready", "Ready"],
  ["processing", "Processing"],
  ["queued", "Queued"],
  ["failed", "Failed"],
]);

/** @param {import("../app/routes.js").Context} context */
export async function documentList({ base, api, signal }) {
  const shown = { status: "", title: "", cursors: [""], next: "" };
  const narrow = (/** @type {Partial<typeof shown>} */ change) => {
    Object.assign(shown, { cursors: [""] }, change);
    return refresh();
  };
  const finder = input("title", {
    type: "search",
    placeholder: t("Find by title"),
    "aria-label": t("Find by title"),
    oninput: () => narrow({ title: finder.value.trim() }),
  });
  const filters = FILTERS.map(([status]) => button("", () => narrow({ status }), { class: "chip" }));
  const retry = button(t("Retry all"), () => call("POST", `${api}/retry`).then(refresh), {
    class: "button small",
  });
  const previous = button(t("Previous"), () => narrow({ cursors: shown.cursors.slice(0, -1) }));
  const next = button(t("Next"), () => narrow({ cursors: [...shown.cursors, shown.next] }));
  const [summary, list, none] = [
    readingSummary(base),
    rows(),
    h("p", { class: "hint" }, t("No document matches.")),
  ];
  const library = h(
    "div",
    { class: "stack library" },
    h("div", { class: "toolbar" }, h("div", { class: "actions" }, filters, retry), finder),
    list,
    none,
    h("div", { class: "actions pager" }, previous, next),
  );

  const drawRows = steadyRows(list, (/** @type {Api.Document} */ stored) =>
    row(
      h("a", { href: link(base.name, "documents", stored.id) }, stored.title),
      facts(stored),
      [
        statusBadge(stored),
        may("write") &&
          iconButton("remove", t("Delete “{name}”", { name: stored.title }), () =>
            askToDelete(base.name, stored, refresh),
          ),
      ],
      readingProgress(stored),
      faults(base.name, stored, () => refresh()),
    ),
  );

  const refresh = await poll(async () => {
    const { status, title, cursors } = shown;
    /** @type {Api.Base} */
    const { documents: counts, keywords_only } = await get(api, signal);
    const page = await get(
      `${api}/documents${query({ status, title, limit: PAGE, cursor: cursors.at(-1) })}`,
      signal,
    );
    const [total, isBusy] = [
      counts.ready + counts.failed + counts.queued + counts.processing,
      counts.queued + counts.processing > 0,
    ];
    FILTERS.forEach(([value, words], at) => {
      const count = value ? counts[value] : total;
      Object.assign(fill(filters[at], t(words), " ", h("small", {}, String(count))), {
        ariaPressed: String(value === status),
        hidden: !count && value !== status,
      });
    });
    drawRows(page.documents);
    summary.update({ ...counts, keywords_only });
    shown.next = page.next_cursor;
    library.hidden = !total;
    none.hidden = page.documents.length > 0;
    retry.hidden = status !== "failed" || !counts.failed || !may("write");
    previous.hidden = cursors.length === 1;
    next.hidden = !shown.next;
    return isBusy;
  }, signal);
  uploadEvents.addEventListener("stored", refresh, { signal });
  return [summary.element, library];
}
