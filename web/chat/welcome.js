// What an empty chat shows.

import { get } from "../api/client.js";
import { may } from "../app/caller.js";
import { link } from "../app/routes.js";
import { counted, t } from "../text/language.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { emptyState } from "../ui/feedback.js";

/** @param {import("../app/routes.js").Context} context @param {import("./conversation.js").Conversation} conversation */
export function welcome({ base: { name, chunks, documents, keywords_only }, api, signal }, conversation) {
  if (!chunks) {
    const add =
      may("write") && h("a", { class: "button primary", href: link(name, "documents") }, t("Add documents"));
    return emptyState(t("No document is ready yet"), t("Answers come from the documents in this base."), add);
  }
  const suggestions = h("div", { class: "suggestions" });
  const suggestion = (/** @type {string} */ question) =>
    button(question, () => void conversation.ask(question));
  // One can ask without them, so neither their delay nor their failure holds up the view.
  get(`${api}/suggestions`, signal).then(
    ({ questions }) => fill(suggestions, questions.map(suggestion)),
    () => {},
  );
  return emptyState(
    t("What would you like to know?"),
    counted(
      documents.ready + keywords_only,
      "Answers come from 1 document, and show their sources.",
      "Answers come from {n} documents, and show their sources.",
    ),
    suggestions,
  );
}
