// The widget's button and window, in a shadow tree, so that neither its styles nor the site's reach the other.

import { path } from "../api/client.js";
import { composer } from "../chat/composer.js";
import { Conversation } from "../chat/conversation.js";
import { logNotice } from "../chat/log-notice.js";
import { turnList } from "../chat/turns.js";
import { locale, t } from "../text/language.js";
import { button, iconButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { emptyState, toasts } from "../ui/feedback.js";
import { icon } from "../ui/icons.js";
import { widgetAnswer } from "./answer.js";

const STYLES = ["theme", "controls", "layout", "chat", "widget"];
const USUAL_REM_PX = 16;

/** @param {Api.Widget} widget */
export async function showWidget({ base, question_log_days }) {
  const [api, title] = [path`bases/${base}`, t("Ask a question")];
  const thread = h("div", { class: "thread" });
  const focusBox = () => thread.querySelector("textarea")?.focus();

  function startAnew() {
    const conversation = new Conversation(api);
    const welcome = emptyState(t("What would you like to know?"), t("Answers show their sources."));
    fill(
      thread,
      turnList(conversation, (_, answer) => widgetAnswer(api, answer), welcome),
      composer(conversation, undefined),
      logNotice(question_log_days),
    );
    focusBox();
  }

  /** @param {boolean} isOpen */
  function setOpen(isOpen) {
    [frame.hidden, launcher.hidden] = [!isOpen, isOpen];
    if (isOpen) focusBox();
    else launcher.focus();
  }

  const launcher = button([icon("chat"), title], () => setOpen(true), { class: "button primary launcher" });
  const frame = h(
    "section",
    { class: "window", role: "dialog", "aria-label": title, hidden: true },
    h(
      "header",
      {},
      h("h2", {}, title),
      iconButton("add", t("New chat"), startAnew),
      iconButton("close", t("Close"), () => setOpen(false)),
    ),
    thread,
    toasts,
  );
  frame.onkeydown = (event) => {
    // The site's own shortcuts must not take what is typed here.
    event.stopPropagation();
    if (event.key === "Escape" && !event.isComposing) setOpen(false);
  };
  startAnew();

  const content = h("div", { class: "widget", lang: locale() }, launcher, frame);
  // Sizes are in rem, which some sites make much smaller.
  content.style.zoom = String(
    Math.max(1, USUAL_REM_PX / parseFloat(getComputedStyle(document.documentElement).fontSize)),
  );
  const host = document.body.appendChild(document.createElement("lorebase-widget"));
  const shadow = host.attachShadow({ mode: "open" });
  await Promise.all(STYLES.map((name) => addStyle(shadow, name)));
  shadow.append(content);
}

/** @param {ShadowRoot} shadow @param {string} name */
const addStyle = (shadow, name) =>
  new Promise((onload, onerror) =>
    shadow.append(
      h("link", {
        rel: "stylesheet",
        href: new URL(`../styles/${name}.css`, import.meta.url).href,
        onload,
        onerror,
      }),
    ),
  );
