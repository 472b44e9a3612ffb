// Text that the user is to take elsewhere.

import { t } from "../text/language.js";
import { button } from "./controls.js";
import { showDialog } from "./dialog.js";
import { fill, h } from "./dom.js";

/**
 * Shows a secret that the service gives only once.
 * @param {string} title @param {string} advice @param {string} secret
 */
export function revealSecret(title, advice, secret) {
  const box = h("textarea", { name: "secret", readonly: true, class: "secret", "aria-label": title }, secret);
  box.onfocus = () => box.select();
  const status = h("small", { role: "status" });
  async function copy() {
    box.select();
    // Over plain HTTP there is no `navigator.clipboard`.
    if (isSecureContext) await navigator.clipboard.writeText(secret);
    else if (!document.execCommand("copy")) return;
    fill(status, t("Copied"));
  }
  const actions = h(
    "div",
    { class: "actions" },
    button(t("Copy"), copy, { class: "button primary" }),
    button(t("Close"), () => dialog.close()),
    status,
  );
  const dialog = showDialog(title, h("div", { class: "form" }, h("p", {}, advice), box, actions));
}
