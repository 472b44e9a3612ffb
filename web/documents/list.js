// The documents of a base, a page at a time, kept current. The address says which are shown, so that Back returns there.

import { call, get, query } from "../api/client.js";
import { may } from "../app/caller.js";
import { link, stayAt } from "../app/routes.js";
import { askWithin } from "../chat/scope.js";
import { readersBadge } from "../people/readers.js";
import { t } from "../text/language.js";
import { button, iconButton, input, select, smallButton } from "../ui/controls.js";
import { fill, h, steadyRows } from "../ui/dom.js";
import { poll } from "../ui/poll.js";
import { actions, row, rows } from "../ui/sections.js";
import { folderBar } from "./folders.js";
import { uploadEvents } from "./queue.js";
import { selection } from "./selection.js";
import { askToDelete, facts, faults, readingProgress, statusBadge } from "./state.js";
import { readingSummary } from "./summary.js";

/** @typedef {Record<"status" | "title" | "sort" | "folder", string> & {cursors: string[]}} Shown */

const PAGE = 50;
const FILTERS = /** @type {const} */ ([
  ["", "All"],
  ["ready", "Ready"],
  ["processing", "Processing"],
  ["queued", "Queued"],
  ["failed", "Failed"],
]);
const ORDERS = /** @type {const} */ ([
  ["", "Newest first"],
  ["oldest", "Oldest first"],
  ["name", "By name"],
]);

/** @param {import("../app/routes.js").Context} context */
export async function documentList(context) {
  const { base, api, parameters, signal } = context;
  const [status, title, sort, folder, pages] = ["status", "title", "sort", "folder", "pages"].map(
    (name) => parameters.get(name) ?? "",
  );
  /** @type {Shown} */
  let shown = { status, title, sort, folder, cursors: pages.split("\n").filter(Boolean) };
  let nextCursor = "";

  function notePlace() {
    const { cursors, ...choices } = shown;
    if (!signal.aborted) stayAt(base.name, "documents", "", { ...choices, pages: cursors.join("\n") });
  }

  /** @param {Partial<Shown>} change */
  function narrow(change) {
    shown = { ...shown, cursors: [], ...change };
    notePlace();
    return refresh();
  }

  const filters = FILTERS.map(([status]) => button("", () => narrow({ status }), { class: "chip" }));
  const retry = smallButton(t("Retry all"), () => call("POST", `${api}/retry`).then(refresh));
  const previous = button(t("Previous"), () => narrow({ cursors: shown.cursors.slice(0, -1) }));
  const next = button(t("Next"), () => narrow({ cursors: [...shown.cursors, nextCursor] }));
  const summary = readingSummary(base, () => narrow({ status: "failed", folder: "" }));
  const selected = selection(context, () => refresh());
  const [folders, list, none] = [h("div"), rows(), h("p", { class: "hint" }, t("No document matches."))];
  const library = h(
    "div",
    { class: "stack library" },
    h("div", { class: "toolbar" }, actions(filters, retry), finderAndOrder(shown, narrow)),
    folders,
    selected.element,
    list,
    none,
    h("div", { class: "actions pager" }, previous, next),
  );
  const drawRows = steadyRows(list, (/** @type {Api.Document} */ stored) =>
    documentRow(base.name, stored, selected.box(stored), () => refresh()),
  );
  const drawFolders = steadyRows(
    folders,
    (/** @type {Api.FolderList & {folder: string}} */ { folder, folders }) =>
      folderBar(
        folder,
        folders,
        (folder) => narrow({ folder }),
        () => askWithin(context, { folder }),
      ),
  );

  const refresh = await poll(async () => {
    const { cursors, ...choices } = shown;
    const wanted = { ...choices, sort: choices.sort || "newest", limit: PAGE, cursor: cursors.at(-1) };
    /** @type {Api.Base} */
    const { documents: counts, keywords_only } = await get(api, signal);
    /** @type {[Api.DocumentPage, Api.FolderList]} */
    const [page, within] = await Promise.all([
      get(`${api}/documents${query(wanted)}`, signal),
      get(`${api}/folders${query({ under: choices.folder })}`, signal),
    ]);
    const total = counts.ready + counts.failed + counts.queued + counts.processing;
    FILTERS.forEach(([value, words], at) => {
      const count = value ? counts[value] : total;
      Object.assign(fill(filters[at], t(words), " ", h("small", {}, String(count))), {
        ariaPressed: String(value === choices.status),
        hidden: !count && value !== choices.status,
      });
    });
    drawFolders([{ folder: choices.folder, ...within }]);
    drawRows(page.documents);
    selected.update(page.documents);
    summary.update({ ...counts, keywords_only }, page.documents);
    nextCursor = page.next_cursor ?? "";
    library.hidden = !total;
    none.hidden = page.documents.length > 0;
    retry.hidden = !counts.failed || !may("write");
    previous.hidden = !cursors.length;
    next.hidden = !nextCursor;
    return counts.queued + counts.processing > 0;
  }, signal);
  notePlace();
  uploadEvents.addEventListener("stored", refresh, { signal });
  return [summary.element, library];
}

/** @param {Shown} shown @param {(change: Partial<Shown>) => unknown} narrow */
function finderAndOrder({ title, sort }, narrow) {
  const finder = input("title", {
    type: "search",
    value: title,
    placeholder: t("Find by title or file name"),
    "aria-label": t("Find by title or file name"),
    oninput: () => narrow({ title: finder.value.trim() }),
  });
  const order = select(
    "sort",
    ORDERS.map(([value, words]) => [value, t(words)]),
    sort,
  );
  order.ariaLabel = t("Order");
  order.onchange = () => narrow({ sort: order.value });
  return h("div", { class: "finder" }, finder, order);
}

/** @param {string} base @param {Api.Document} stored @param {HTMLElement} box @param {() => unknown} refresh */
const documentRow = (base, stored, box, refresh) =>
  row(
    [box, h("a", { href: link(base, "documents", stored.id) }, stored.title)],
    facts(stored),
    [
      readersBadge(stored.readers),
      statusBadge(stored),
      may("write") &&
        iconButton("remove", t("Delete “{name}”", { name: stored.title }), () =>
          askToDelete(base, stored, refresh),
        ),
    ],
    readingProgress(stored),
    faults(base, stored, refresh),
  );
