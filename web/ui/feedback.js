// Notices, progress and passing messages.

import { Problem } from "../api/client.js";
import { isAdministrator, may } from "../app/caller.js";
import { currentRoute, link } from "../app/routes.js";
import { adviceOn } from "../text/advice.js";
import { plainCause } from "../text/causes.js";
import { sentence } from "../text/format.js";
import { t } from "../text/language.js";
import { plainMistake } from "../text/mistakes.js";
import { h } from "./dom.js";

/** @import { Child } from "./dom.js" */
/** @typedef {"plain" | "good" | "warning" | "bad"} Tone */

const TOAST_MS = { good: 4_000, bad: 10_000 };

export const toasts = h("div", { class: "toasts", role: "status" });

/** @param {Tone} tone @param {string} text @param {string} [detail] @param {...Child} actions */
export const notice = (tone, text, detail, ...actions) =>
  h(
    "div",
    { class: `notice ${tone}` },
    h("div", {}, h("p", {}, text), detail && h("p", { class: "detail" }, sentence(detail))),
    actions.some(Boolean) && h("div", { class: "actions" }, actions),
  );

/**
 * Plain words, with the service's own message folded away.
 * @param {Tone} tone @param {string} text @param {string} message @param {...Child} actions
 */
export function explainedNotice(tone, text, message, ...actions) {
  const element = notice(tone, text, plainCause(message), ...actions);
  if (message) element.firstElementChild?.append(technicalDetails(h("p", { lang: "en" }, sentence(message))));
  return element;
}

/** @param {Child} content */
export const technicalDetails = (content) =>
  h("details", { class: "detail hint" }, h("summary", {}, t("Technical details")), content);

/** @param {Api.DocumentError} fault @param {Tone} tone @param {...Child} actions */
export function faultNotice({ code, message }, tone, ...actions) {
  const mistake = plainMistake(message);
  if (mistake) return explainedNotice(tone, mistake, message, ...actions);
  const advice = adviceOn(code);
  // Without advice, only the message says what is wrong.
  if (!advice) return notice(tone, t("That did not work."), message, ...actions);
  if (code === "invalid_request" || code === "limit_exceeded")
    return notice(tone, advice, message, ...actions);
  return explainedNotice(
    tone,
    advice,
    message,
    code === "model_changed" && may("admin") && settingsLink("reindex", t("Re-index")),
    ...actions,
  );
}

/** @param {string} section @param {string} label */
const settingsLink = (section, label) =>
  h("a", { class: "button small", href: link(currentRoute().base, "settings", section) }, label);

/** @param {unknown} error @param {...Child} actions */
export function errorNotice(error, ...actions) {
  const fault =
    error instanceof Problem
      ? error
      : { code: "", message: error instanceof Error ? error.message : String(error) };
  return faultNotice(fault, "bad", ...actions);
}

/** @param {Record<string, string>} reasons Why each stage of a search or an answer was skipped. */
export const degradedNotices = (reasons) =>
  Object.entries(reasons).map(([stage, reason]) =>
    stage === "chat"
      ? explainedNotice(
          "warning",
          t(
            isAdministrator()
              ? "A chat model failed. Test it in the settings."
              : "A chat model failed. If this goes on, tell your administrator.",
          ),
          reason,
          isAdministrator() && settingsLink("models", t("Chat models")),
        )
      : explainedNotice("warning", t("A step failed and was skipped, so the result may be worse."), reason),
  );

/** @param {string} text */
export const toast = (text) => show(notice("good", text), TOAST_MS.good);

/** @param {string} text @param {...Child} actions */
export const toastFailure = (text, ...actions) => show(notice("bad", text, "", ...actions), TOAST_MS.bad);

/** @param {unknown} error */
export const toastError = (error) => show(errorNotice(error), TOAST_MS.bad);

/** @param {Tone} tone @param {string} text */
export const badge = (tone, text) => h("span", { class: `badge ${tone}` }, text);

/** @param {string} label @param {number} [share] From 0 to 1, or unknown. */
export const progress = (label, share) =>
  h("div", { class: "progress" }, h("span", {}, label), h("progress", { value: share, "aria-label": label }));

/** @param {string} label */
export const waiting = (label) => h("p", { class: "waiting", role: "status" }, label);

/** @param {string} title @param {string} text @param {...Child} actions */
export const emptyState = (title, text, ...actions) =>
  h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, text), actions);

/** @param {Element} message @param {number} ms */
function show(message, ms) {
  toasts.replaceChildren(message);
  setTimeout(() => message.remove(), ms);
}
