import { t } from "../text/language.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/**
 * The box for a question. Its button sends, or stops the answer under way.
 * @param {(question: string, signal: AbortSignal) => Promise<void>} answer
 */
export function composer(answer) {
  /** @type {AbortController | null} */
  let underWay = null;
  const label = t("Ask about your documents");
  const box = h("textarea", {
    rows: 1,
    placeholder: label,
    "aria-label": label,
    enterkeyhint: "send",
    autofocus: true,
  });
  const action = h("button", {
    type: "button",
    class: "button primary square",
    onclick: () => (underWay ? underWay.abort() : sendBox()),
  });

  function drawAction() {
    action.ariaLabel = action.title = t(underWay ? "Stop" : "Send");
    fill(action, icon(underWay ? "stop" : "send"));
  }

  /** @param {string} question */
  async function ask(question) {
    if (underWay) return;
    underWay = new AbortController();
    drawAction();
    await answer(question, underWay.signal);
    underWay = null;
    drawAction();
  }

  function sendBox() {
    const question = box.value.trim();
    if (!question || underWay) return;
    box.value = "";
    ask(question);
  }

  box.addEventListener("keydown", (event) => {
    // Enter also ends a word in an input method, which Safari reports only by the code 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    sendBox();
  });
  drawAction();
  return { element: h("div", { class: "composer" }, box, action), ask };
}
