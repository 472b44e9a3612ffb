import { getAll, path } from "../api/client.js";
import { may } from "../app/caller.js";
import { go, link } from "../app/routes.js";
import { counted, t } from "../text/language.js";
import { button, iconButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { emptyState, errorNotice, notice, toastError } from "../ui/feedback.js";
import { icon } from "../ui/icons.js";
import { answerParts } from "./answer.js";
import { composer } from "./composer.js";
import { conversationList } from "./history.js";
import { streamAnswer } from "./stream.js";

/** A reader this near to the end of the conversation is kept there as it grows. */
const FOLLOW_PX = 80;

/** @param {import("../app/routes.js").Context} context */
export async function chatView(context) {
  const { base, api, item, signal } = context;
  const id =
    item ||
    crypto
      .getRandomValues(new BigUint64Array(2))
      .reduce((all, part) => (all << 64n) | part)
      .toString(36);
  const [past, stored] = await Promise.all([
    conversationList(context),
    item ? getAll(api + path`/conversations/${id}`, "turns") : [],
  ]);
  const turns = h(
    "div",
    { class: "turns" },
    stored.map((turn) => exchange(turn.question, answerParts(base.name, turn.question, turn)).element),
  );
  const scroller = h("div", { class: "scroller" }, stored.length ? turns : welcome(base));
  const toEnd = followEnd(scroller, turns, signal);

  // An answer goes on when the user leaves the view, so that it is stored.
  const { element: box, ask } = composer(async (question, stopping) => {
    const { element, reply } = exchange(question, []);
    if (!turns.isConnected) fill(scroller, turns);
    turns.append(element);
    toEnd();
    reply.ariaBusy = "true";
    try {
      const answer = await streamAnswer(`${api}/ask`, { question, conversation_id: id }, reply, stopping);
      fill(reply, answerParts(base.name, question, answer));
      if (signal.aborted) return;
      history.replaceState(null, "", link(base.name, "chat", id));
      past.refresh().catch(toastError);
    } catch (error) {
      const again = button(t("Ask again"), () => void ask(question), { class: "button small" });
      reply.append(
        stopping.aborted
          ? notice("plain", t("Stopped. This answer was not checked or saved."), "", again)
          : errorNotice(error, again),
      );
    } finally {
      reply.ariaBusy = "false";
    }
  });

  const fresh = button([icon("add"), t("New chat")], () => go(link(base.name, "chat")));
  const toggle = iconButton(
    "history",
    t("Past conversations"),
    () => (toggle.ariaExpanded = String(side.classList.toggle("open"))),
  );
  toggle.ariaExpanded = "false";
  const side = h("div", { class: "side" }, h("div", { class: "actions" }, toggle, fresh), past.element);
  return h("div", { class: "chat" }, side, h("div", { class: "thread" }, scroller, box));
}

/** @param {string} question @param {import("../ui/dom.js").Child[]} parts */
function exchange(question, parts) {
  const reply = h("div", { class: "reply", "aria-live": "polite" }, parts);
  return { element: h("article", { class: "turn" }, h("h2", { class: "question" }, question), reply), reply };
}

/** @param {Api.Base} base */
function welcome({ name, chunks, documents, keywords_only }) {
  if (chunks) {
    return emptyState(
      t("What would you like to know?"),
      counted(
        documents.ready + keywords_only,
        "Answers come from 1 document, and show their sources.",
        "Answers come from {n} documents, and show their sources.",
      ),
    );
  }
  const add =
    may("write") && h("a", { class: "button primary", href: link(name, "documents") }, t("Add documents"));
  return emptyState(t("No document is ready yet"), t("Answers come from the documents in this base."), add);
}

/**
 * Keeps the end of `content` in sight, until the reader scrolls up or opens something. Returns a way to go back there.
 * @param {HTMLElement} scroller @param {HTMLElement} content @param {AbortSignal} signal
 */
function followEnd(scroller, content, signal) {
  let [isFollowing, lastTop] = [true, 0];
  scroller.addEventListener("click", () => (isFollowing = false), { capture: true });
  scroller.addEventListener("scroll", () => {
    const isNear = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < FOLLOW_PX;
    isFollowing = isNear || (isFollowing && scroller.scrollTop >= lastTop);
    lastTop = scroller.scrollTop;
  });
  const observer = new ResizeObserver(() => isFollowing && scroller.scrollTo(0, scroller.scrollHeight));
  observer.observe(content);
  signal.addEventListener("abort", () => observer.disconnect());
  return () => void (isFollowing = true);
}
