import { t } from "../text/language.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/**
 * The box for a question. Its button sends, or stops the answer under way.
 * @param {import("./conversation.js").Conversation} conversation @param {AbortSignal | undefined} signal
 * @param {...import("../ui/dom.js").Child} tools
 */
export function composer(conversation, signal, ...tools) {
  const label = t("Ask about your documents");
  const box = h("textarea", {
    rows: 1,
    placeholder: label,
    "aria-label": label,
    enterkeyhint: "send",
    autofocus: true,
  });
  box.oninput = () => (conversation.draft = box.value);
  const action = h("button", {
    type: "button",
    class: "button primary square",
    // The second click of a double click would stop what the first one sent.
    onclick: ({ detail }) => detail > 1 || (conversation.underWay ? conversation.underWay.abort() : send()),
  });

  function draw() {
    // Setting the same value would end a word in an input method.
    if (box.value !== conversation.draft) box.value = conversation.draft;
    action.ariaLabel = action.title = t(conversation.underWay ? "Stop" : "Send");
    fill(action, icon(conversation.underWay ? "stop" : "send"));
  }

  function send() {
    const question = box.value.trim();
    if (!question || conversation.underWay) return;
    conversation.draft = "";
    conversation.ask(question);
  }

  box.addEventListener("keydown", (event) => {
    // Enter also ends a word in an input method, which Safari reports only by the code 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    send();
  });
  conversation.addEventListener("change", draw, { signal });
  draw();
  return h("div", { class: "composer" }, box, tools, action);
}
