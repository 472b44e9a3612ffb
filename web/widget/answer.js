// An answer in the widget. Its key opens no document, so each source unfolds in place.

import { citedText, doubtLegend } from "../chat/cited.js";
import { voteControls } from "../chat/vote.js";
import { marked } from "../passages/marked.js";
import { originalLink } from "../passages/original.js";
import { dotted, placeName } from "../text/format.js";
import { t } from "../text/language.js";
import { h } from "../ui/dom.js";
import { notice } from "../ui/feedback.js";

/** @param {string} api @param {Answer} reply */
export function widgetAnswer(api, reply) {
  const { answer, refused, citations, sources, unsupported = [] } = reply;
  const { buttons, comment } = voteControls(api, reply);
  const feedback = [h("footer", {}, buttons), comment];
  if (refused) return [notice("plain", t("The documents do not answer this. Try other words.")), ...feedback];

  const cited = sources.filter((source) => citations.some(({ n }) => n === source.n));
  const folded = new Map(cited.map((source) => [source.n, foldedSource(source, citations)]));
  /** @param {Api.Citation} citation */
  function unfold({ n }) {
    folded.get(n)?.setAttribute("open", "");
    folded.get(n)?.scrollIntoView({ block: "nearest" });
  }
  return [
    h("div", { class: "prose" }, citedText(answer ?? "", citations, unsupported, unfold)),
    doubtLegend(unsupported),
    ...folded.values(),
    ...feedback,
  ];
}

/** @param {Api.Source} source @param {Api.Citation[]} citations */
const foldedSource = (source, citations) =>
  h(
    "details",
    { class: "tool" },
    h(
      "summary",
      {},
      h("span", { class: "mark" }, String(source.n)),
      dotted(source.curated && t("Curated answer"), source.title, placeName(source)),
    ),
    marked(
      source.text,
      citations.filter(({ n }) => n === source.n).map(({ quote }) => quote),
    ),
    originalLink(source.metadata),
  );
