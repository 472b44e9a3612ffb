import { dotted } from "../text/format.js";
import { t } from "../text/language.js";
import { button, checkbox, field, form, input } from "../ui/controls.js";
import { confirmThen } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { get } from "../api/client.js";
import { card } from "../ui/sections.js";
import { jobHistory } from "./jobs.js";
import { profileField } from "./profiles.js";

/** @param {import("../app/routes.js").Context} context */
export async function reindexSettings(context) {
  const current = h("div");
  const drawForm = async (/** @type {Api.Base} */ base) => fill(current, await reindexForm(base, start));
  const { element, start } = await jobHistory(context, {
    name: "reindex",
    describe,
    onEnd: () => get(context.api).then(drawForm),
  });
  await drawForm(context.base);
  return [
    card(
      t("Re-index"),
      t(
        "Builds a new index beside the one in use, and then switches. Questions and uploads go on meanwhile.",
      ),
      current,
    ),
    element,
  ];
}

/** @param {Api.Base} base @param {(request: object, route?: string) => Promise<void>} start */
async function reindexForm(base, start) {
  const fields = [
    await profileField(base.profile),
    h(
      "div",
      { class: "pair" },
      field(
        t("Chunk size in tokens"),
        input("chunk_tokens", { type: "number", min: 32, max: 8192, placeholder: base.chunk_tokens }),
      ),
      field(
        t("Overlap in tokens"),
        input("chunk_overlap", { type: "number", min: 0, placeholder: base.chunk_overlap }),
      ),
    ),
    checkbox("extract", t("Read the files again"), false, t("For example, after OCR has been installed.")),
  ];
  const number = (/** @type {string} */ text) => (text ? Number(text) : undefined);
  const rollBack =
    (/** @type {NonNullable<Api.Base["previous"]>} */ { profile, chunk_tokens }) =>
    () =>
      confirmThen(
        t("Roll back?"),
        t("The base goes back to the search models “{name}” and chunks of {n} tokens. No document is lost.", {
          name: profile,
          n: chunk_tokens,
        }),
        t("Roll back"),
        () => start({}, "rollback"),
      );
  return form(
    t("Start"),
    ({ profile, chunk_tokens, chunk_overlap, extract }) =>
      start({
        profile,
        chunk_tokens: number(chunk_tokens),
        chunk_overlap: number(chunk_overlap),
        extract: Boolean(extract),
      }),
    fields,
    base.previous && button(t("Roll back"), rollBack(base.previous)),
  );
}

/** @param {Job} job */
function describe({ request, result }) {
  const [before, after] = [result?.ndcg_before, result?.ndcg_after].map((score) => score?.toFixed(2));
  const chunking = request.chunk_tokens && t("chunks of {n} tokens", { n: request.chunk_tokens });
  return {
    summary: dotted(
      request.rollback && t("Roll back"),
      request.profile,
      chunking,
      after && `nDCG ${before} → ${after}`,
    ),
  };
}
