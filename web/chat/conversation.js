// A conversation as it goes on. It outlives the view, so that no draft or answer is lost when the user looks elsewhere.

import { apiEvents, hasCode, Problem } from "../api/client.js";
import { h } from "../ui/dom.js";
import { streamAnswer } from "./stream.js";

/**
 * @typedef {object} Turn
 * @property {string} question
 * @property {Answer} [answer]
 * @property {HTMLElement} [partial] What has come so far, or came before the end.
 * @property {unknown} [error]
 * @property {boolean} [isStopped]
 */
/** @typedef {{folder: string, documents?: undefined} | {documents: Named[], folder?: undefined}} Scope */

/** 128 random bits, in 32 characters. */
export const randomId = () =>
  [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

/** Fires `change` when a turn begins or ends, and when its scope or file changes. */
export class Conversation extends EventTarget {
  draft = "";
  /** @type {Turn[]} */
  turns = [];
  /** @type {AbortController | null} */
  underWay = null;
  /** @type {Scope | null} */
  scope = null;
  /** @type {Api.Attachment | null} */
  attachment = null;

  /** @param {string} api The base's route. */
  constructor(api, id = randomId()) {
    super();
    this.api = api;
    this.id = id;
  }

  /** The service has only the turns that were answered. */
  get isAheadOfService() {
    return this.turns.length > 0 && !this.turns.at(-1)?.answer;
  }

  /** @param {Partial<Pick<Conversation, "scope" | "attachment" | "underWay">>} change */
  update(change) {
    Object.assign(this, change);
    this.dispatchEvent(new Event("change"));
  }

  /** @param {string} question */
  async ask(question) {
    if (this.underWay) return;
    const [underWay, partial] = [new AbortController(), h("div", { class: "stack" })];
    const at = this.turns.push({ question, partial }) - 1;
    this.update({ underWay });
    try {
      const answer = await streamAnswer(`${this.api}/ask`, this.#request(question), partial, underWay.signal);
      this.turns[at] = { question, answer };
    } catch (failure) {
      const isTooLong = hasCode(failure, "limit_exceeded");
      if (isTooLong) this.draft ||= question;
      const error = isTooLong
        ? new Problem("question_too_long", /** @type {Problem} */ (failure).message)
        : failure;
      this.turns[at] = { question, partial, error, isStopped: underWay.signal.aborted };
    }
    this.update({ underWay: null });
  }

  /** @param {string} question */
  #request(question) {
    const ids = this.scope?.documents?.map(({ id }) => id);
    return {
      question,
      conversation_id: this.id,
      folder: this.scope?.folder,
      filter: ids && { key: "document_id", type: "in", value: ids },
      document: this.attachment ?? undefined,
    };
  }
}

/** @type {Conversation[]} */
let opened = [];
/** Each base's next conversation, in which nothing has been asked. @type {Map<string, Conversation>} */
const fresh = new Map();

// Whoever signs in next may be someone else.
apiEvents.addEventListener("unauthorized", () => {
  opened = [];
  fresh.clear();
});

/** @param {string} api @param {string} [id] Without one, the base's next conversation. */
export function conversationOf(api, id) {
  const known = id ? opened.find((one) => one.api === api && one.id === id) : fresh.get(api);
  if (known && (id || !known.turns.length)) return known;
  const conversation = new Conversation(api, id || undefined);
  opened.push(conversation);
  if (!id) fresh.set(api, conversation);
  return conversation;
}
