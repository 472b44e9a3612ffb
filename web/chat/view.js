import { getAll, hasCode, path } from "../api/client.js";
import { go, link, stayAt } from "../app/routes.js";
import { t } from "../text/language.js";
import { button, iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { emptyState, toastError } from "../ui/feedback.js";
import { icon } from "../ui/icons.js";
import { actions } from "../ui/sections.js";
import { answerParts } from "./answer.js";
import { composer } from "./composer.js";
import { conversationOf } from "./conversation.js";
import { conversationList } from "./history.js";
import { logNotice } from "./log-notice.js";
import { scopeControls } from "./scope.js";
import { turnList } from "./turns.js";
import { welcome } from "./welcome.js";

/** @import { Conversation } from "./conversation.js" */

/** @param {import("../app/routes.js").Context} context */
export async function chatView(context) {
  const { base, api, item, signal } = context;
  const conversation = conversationOf(api, item);
  const [past] = await Promise.all([conversationList(context), item && load(conversation)]);
  if (signal.aborted) return h("div");
  stayAt(base.name, "chat", item);

  let answered = conversation.turns.findLast(({ answer }) => answer);
  function onChange() {
    if (conversation.turns.length) stayAt(base.name, "chat", conversation.id);
    const newest = conversation.turns.findLast(({ answer }) => answer);
    if (newest !== answered) past.refresh().catch(toastError);
    answered = newest;
  }
  conversation.addEventListener("change", onChange, { signal });

  const turns = turnList(
    conversation,
    (question, answer) => answerParts(context, question, answer),
    item ? emptyState(t("This conversation is gone. Start a new one."), "") : welcome(context, conversation),
    signal,
  );
  const { tools, chosen } = scopeControls(context, conversation);
  const box = composer(conversation, signal, ...tools);
  return h(
    "div",
    { class: "chat" },
    side(base.name, past.element),
    h("div", { class: "thread" }, turns, chosen, box, logNotice(base.question_log_days)),
  );
}

/** @param {Conversation} conversation */
async function load(conversation) {
  if (conversation.isAheadOfService) return;
  /** @type {(Answer & {question: string})[]} */
  const stored = await getAll(conversation.api + path`/conversations/${conversation.id}`, "turns").catch(
    (error) => (hasCode(error, "conversation_not_found") ? [] : Promise.reject(error)),
  );
  conversation.turns = stored.map((answer) => ({ question: answer.question, answer }));
}

/** @param {string} base @param {HTMLElement} past */
function side(base, past) {
  const fresh = button([icon("add"), t("New chat")], () => go(link(base, "chat")));
  const toggle = iconButton(
    "history",
    t("Past conversations"),
    () => (toggle.ariaExpanded = String(element.classList.toggle("open"))),
  );
  toggle.ariaExpanded = "false";
  const element = h("div", { class: "side" }, actions(toggle, fresh), past);
  return element;
}
