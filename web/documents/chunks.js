// A document's chunks, which an editor can correct or hide.

import { call, get, path, query } from "../api/client.js";
import { may } from "../app/caller.js";
import { documentRoute } from "../passages/files.js";
import { marked } from "../passages/marked.js";
import { openPanel } from "../passages/panel.js";
import { whereabouts } from "../text/format.js";
import { t } from "../text/language.js";
import { button, field, linesInput } from "../ui/controls.js";
import { confirmThen, formDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";

const QUIET = { class: "button quiet small" };

/**
 * @param {import("../app/routes.js").Context} context @param {Api.Document} stored @param {() => unknown} onCorrected
 * @param {string} [cursor] @returns {Promise<HTMLElement[]>}
 */
export async function chunkPage(context, stored, onCorrected, cursor) {
  const [base, { id, title }] = [context.base.name, stored];
  const route = `${documentRoute(base, id)}/chunks`;
  /** @type {Api.ChunkPage} */
  const { chunks, next_cursor } = await get(route + query({ limit: 50, cursor }), context.signal);

  /** @param {Api.Chunk} chunk */
  function item(chunk) {
    const change = (/** @type {object} */ edit) =>
      call("PATCH", route + path`/${chunk.id}`, edit).then(onCorrected);
    const correct = () =>
      formDialog(
        t("Correct this chunk"),
        t("Save"),
        [
          field(
            t("Text"),
            linesInput("text", [chunk.text], { rows: 10, required: true }),
            t("Searches and answers use your text. The file stays as it is."),
          ),
        ],
        ({ text }) => change({ text }),
      );
    const hide = () =>
      confirmThen(
        t("Hide this chunk?"),
        t("Searches and answers leave it out, until you undo this."),
        t("Hide"),
        () => change({ hidden: true }),
      );
    const open = () => openPanel(base, { ...chunk, title, document_id: id });
    return h(
      "li",
      { class: "card" },
      h(
        "header",
        {},
        h("p", {}, whereabouts(title, chunk)),
        h(
          "div",
          { class: "actions" },
          chunk.page !== null && button(t("Open"), open, QUIET),
          may("write") &&
            !stored.curated && [button(t("Correct"), correct, QUIET), button(t("Hide"), hide, QUIET)],
        ),
      ),
      marked(chunk.text, []),
    );
  }

  if (!next_cursor) return chunks.map(item);
  const showMore = async () =>
    more.replaceWith(...(await chunkPage(context, stored, onCorrected, next_cursor)));
  /** @type {HTMLElement} */
  const more = h("li", {}, button(t("Show more"), showMore));
  return [...chunks.map(item), more];
}
