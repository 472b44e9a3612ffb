// One document, with its corrections and chunks.

import { call, get, getAll, hasCode } from "../api/client.js";
import { isGuarded, may } from "../app/caller.js";
import { go, lastPlace, link } from "../app/routes.js";
import { correctionRow } from "../insights/corrections.js";
import { documentRoute, download } from "../passages/files.js";
import { originalLink } from "../passages/original.js";
import { editReaders, readersName } from "../people/readers.js";
import { t } from "../text/language.js";
import { button } from "../ui/controls.js";
import { fill, h, steadyRows } from "../ui/dom.js";
import { errorNotice } from "../ui/feedback.js";
import { icon } from "../ui/icons.js";
import { poll } from "../ui/poll.js";
import { actions, card, heading, rows } from "../ui/sections.js";
import { chunkPage } from "./chunks.js";
import { editDescription } from "./describe.js";
import { editionButton, editionFacts } from "./editions.js";
import { uploadEvents } from "./queue.js";
import { askToDelete, facts, faults, readingProgress, replaceButton, statusBadge } from "./state.js";
import { tray } from "./tray.js";

/** @param {import("../app/routes.js").Context} context */
export async function documentView(context) {
  const { base, api, item: id, signal } = context;
  const [about, corrections, chunks] = [h("div"), h("div"), h("ol", { class: "chunks" })];
  const drawAbout = steadyRows(about, (/** @type {Api.Document} */ stored) =>
    description(base.name, stored, () => refresh()),
  );

  let [drawnVersion, edits] = ["", 0];
  function onCorrected() {
    edits += 1;
    return refresh();
  }

  /** @param {Api.Document} stored */
  async function drawText(stored) {
    const [items, made] = await Promise.all([
      chunkPage(context, stored, onCorrected),
      may("write") ? getAll(`${api}/corrections`, "corrections", { document: id }) : [],
    ]);
    fill(chunks, items);
    fill(
      corrections,
      made.length > 0 &&
        card(t("Corrections"), "", rows(made.map((one) => correctionRow(context, one, onCorrected)))),
    );
  }

  const refresh = await poll(async () => {
    try {
      /** @type {Api.Document} */
      const stored = await get(documentRoute(base.name, id), signal);
      const version = `${stored.updated_at} ${stored.status} ${edits}`;
      if (version !== drawnVersion) await drawText(stored);
      drawnVersion = version;
      drawAbout([stored]);
      return stored.status === "queued" || stored.status === "processing";
    } catch (error) {
      if (!hasCode(error, "document_not_found")) throw error;
      drawAbout([]);
      fill(chunks);
      fill(corrections, errorNotice(error));
      drawnVersion = "";
      return false;
    }
  }, signal);
  uploadEvents.addEventListener("stored", refresh, { signal });
  return h(
    "div",
    { class: "page" },
    h("a", { class: "back", href: lastPlace(base.name, "documents") }, icon("back"), t("Documents")),
    about,
    tray(base.name, signal),
    corrections,
    chunks,
  );
}

/** @param {string} base @param {Api.Document} stored @param {() => unknown} refresh */
const description = (base, stored, refresh) =>
  h(
    "div",
    { class: "stack" },
    heading(stored.title, facts(stored), statusBadge(stored)),
    actions(
      button(t("Download"), () => download(base, stored, stored.answering_version ?? stored.version)),
      originalLink(stored.metadata, "button"),
      may("write") && editorButtons(base, stored, refresh),
    ),
    actions(
      Object.entries(stored.metadata).map(([key, value]) => h("span", { class: "tag" }, `${key}: ${value}`)),
    ),
    stored.readers &&
      h("p", { class: "hint" }, t("Readers: {names}", { names: readersName(stored.readers) })),
    editionFacts(base, stored),
    readingProgress(stored),
    faults(base, stored, refresh),
  );

/** @param {string} base @param {Api.Document} stored @param {() => unknown} refresh */
function editorButtons(base, stored, refresh) {
  if (stored.curated)
    return [h("a", { class: "button", href: link(base, "insights", "curated") }, t("Curated answers"))];
  const setReaders = () =>
    editReaders(t("Who may read “{name}”?", { name: stored.title }), stored.readers, (readers) =>
      call("PATCH", documentRoute(base, stored.id), { readers }).then(refresh),
    );
  const remove = () => askToDelete(base, stored, () => go(lastPlace(base, "documents")));
  return [
    button(t("Title and metadata"), () => editDescription(base, stored, refresh)),
    isGuarded() && button(t("Readers"), setReaders),
    editionButton(base, stored, refresh),
    replaceButton(base, stored.id),
    button(t("Delete"), remove, { class: "button danger" }),
  ];
}
