// The questions and answers of a conversation, kept current.

import { hasCode } from "../api/client.js";
import { t } from "../text/language.js";
import { smallButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { errorNotice, notice } from "../ui/feedback.js";

/** @import { Conversation, Turn } from "./conversation.js" */
/** @import { Child } from "../ui/dom.js" */

/** A reader this near to the end of the conversation is kept there as it grows. */
const FOLLOW_PX = 80;

/**
 * @param {Conversation} conversation @param {(question: string, answer: Answer) => Child[]} answerParts
 * @param {Child | Child[]} welcome Stands there until the first question. @param {AbortSignal} [signal]
 */
export function turnList(conversation, answerParts, welcome, signal) {
  const list = h("div", { class: "turns" });
  const scroller = h("div", { class: "scroller" }, welcome);
  const toEnd = followEnd(scroller, list, signal);
  /** @type {{turn?: Turn, reply: HTMLElement}[]} */
  const drawn = [];

  /** @param {Turn} turn */
  function parts({ question, answer, partial, error, isStopped }) {
    if (answer) return answerParts(question, answer);
    if (!error) return [partial];
    const again =
      !hasCode(error, "question_too_long") &&
      smallButton(t("Ask again"), () => void conversation.ask(question));
    return [
      partial,
      isStopped
        ? notice("plain", t("Stopped. This answer was not checked or saved."), "", again)
        : errorNotice(error, again),
    ];
  }

  /** @param {string} question */
  function begin(question) {
    const reply = h("div", { class: "reply", "aria-live": "polite" });
    if (!list.parentNode) fill(scroller, list);
    list.append(h("article", { class: "turn" }, h("h2", { class: "question" }, question), reply));
    toEnd();
    return { reply };
  }

  function draw() {
    conversation.turns.forEach((turn, at) => {
      const place = (drawn[at] ??= begin(turn.question));
      if (place.turn !== turn) fill(place.reply, parts(turn)).ariaBusy = String(!turn.answer && !turn.error);
      place.turn = turn;
    });
  }

  conversation.addEventListener("change", draw, { signal });
  draw();
  return scroller;
}

/**
 * Keeps the end of `content` in sight, until the reader scrolls up or opens something. Returns a way to go back there.
 * @param {HTMLElement} scroller @param {HTMLElement} content @param {AbortSignal} [signal]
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
  signal?.addEventListener("abort", () => observer.disconnect());
  return () => void (isFollowing = true);
}
