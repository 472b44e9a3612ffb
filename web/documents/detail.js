// One document, with its chunks.

import { get, query } from "../api/client.js";
import { may } from "../app/caller.js";
import { go, link } from "../app/routes.js";
import { documentRoute, download } from "../passages/files.js";
import { marked } from "../passages/marked.js";
import { openPanel } from "../passages/panel.js";
import { whereabouts } from "../text/format.js";
import { t } from "../text/language.js";
import { button } from "../ui/controls.js";
import { fill, h, steadyRows } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { poll } from "../ui/poll.js";
import { heading } from "../ui/sections.js";
import { editionButton, editionFacts } from "./editions.js";
import { uploadEvents } from "./queue.js";
import { askToDelete, facts, faults, readingProgress, replaceButton, statusBadge } from "./state.js";
import { tray } from "./tray.js";

/** @param {import("../app/routes.js").Context} context */
export async function documentView({ base: { name: base }, item: id, signal }) {
  const [route, list] = [documentRoute(base, id), link(base, "documents")];
  const [about, chunks] = [h("div"), h("ol", { class: "chunks" })];

  const drawAbout = steadyRows(about, (/** @type {Api.Document} */ stored) =>
    h(
      "div",
      { class: "stack" },
      heading(
        stored.title,
        facts(stored),
        statusBadge(stored),
        button(t("Download"), () => download(base, stored, stored.answering_version ?? stored.version)),
        may("write") && editionButton(base, stored, () => refresh()),
        may("write") && replaceButton(base, id),
        may("write") &&
          button(t("Delete"), () => askToDelete(base, stored, () => go(list)), { class: "button danger" }),
      ),
      h(
        "div",
        { class: "actions" },
        Object.entries(stored.metadata).map(([key, value]) =>
          h("span", { class: "tag" }, `${key}: ${value}`),
        ),
      ),
      editionFacts(base, stored),
      readingProgress(stored),
      faults(base, stored, () => refresh()),
    ),
  );

  /** @param {string} title @param {string} [cursor] @returns {Promise<HTMLElement[]>} */
  async function chunkPage(title, cursor) {
    const page = await get(`${route}/chunks${query({ limit: 50, cursor })}`, signal);
    const item = (/** @type {Api.Chunk} */ chunk) => {
      const open = () => openPanel(base, { ...chunk, title, document_id: id });
      return h(
        "li",
        { class: "card" },
        h(
          "header",
          {},
          h("p", {}, whereabouts(title, chunk)),
          chunk.page !== null && button(t("Open"), open, { class: "button quiet small" }),
        ),
        marked(chunk.text, []),
      );
    };
    /** @type {HTMLElement} */
    const more = h(
      "li",
      {},
      button(t("Show more"), async () => more.replaceWith(...(await chunkPage(title, page.next_cursor)))),
    );
    return [...page.chunks.map(item), ...(page.next_cursor ? [more] : [])];
  }

  let drawnVersion = "";
  const refresh = await poll(async () => {
    /** @type {Api.Document} */
    const stored = await get(route, signal);
    const version = `${stored.updated_at} ${stored.status}`;
    if (version !== drawnVersion) fill(chunks, await chunkPage(stored.title));
    drawnVersion = version;
    drawAbout([stored]);
    return stored.status === "queued" || stored.status === "processing";
  }, signal);
  uploadEvents.addEventListener("stored", refresh, { signal });
  return h(
    "div",
    { class: "page" },
    h("a", { class: "back", href: list }, icon("back"), t("Documents")),
    about,
    tray(base, signal),
    chunks,
  );
}
