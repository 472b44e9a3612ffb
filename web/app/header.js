// The bar with the bases, the views and the user's own choices.

import { forgetKey, storedKey } from "../api/key.js";
import { isChinese, switchLanguage, t } from "../text/language.js";
import { button, iconButton, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { isAdministrator } from "./caller.js";
import { newBase } from "./new-base.js";
import { go, link } from "./routes.js";
import { switchTheme } from "./theme.js";

/** @import { View } from "./views.js" */
/** @typedef {{base: string, views: View[], view: View}} Position */

/** @param {Api.Base[]} bases @param {Position} [position] */
export function header(bases, position) {
  return [
    h(
      "a",
      { class: "brand", href: "#/", "aria-label": "Lorebase" },
      h("img", { src: "web/icon.svg", alt: "" }),
      h("span", {}, "Lorebase"),
    ),
    bases.length > 0 && basePicker(bases, position),
    position && tabs(position),
    h(
      "div",
      { class: "actions" },
      button(isChinese() ? "English" : "中文", changeLanguage, {
        class: "button quiet",
        lang: isChinese() ? "en" : "zh-CN",
      }),
      iconButton("theme", t("Light or dark"), switchTheme),
      storedKey() && iconButton("leave", t("Sign out"), signOut),
    ),
  ];
}

/** @param {Api.Base[]} bases @param {Position} [position] */
function basePicker(bases, position) {
  const picker = select(
    "base",
    bases.map(({ name }) => [name]),
  );
  picker.value = position?.base ?? "";
  picker.ariaLabel = picker.title = t("Knowledge base");
  picker.onchange = () => go(link(picker.value, position?.view.name));
  return h("div", { class: "bases" }, picker, isAdministrator() && iconButton("add", t("New base"), newBase));
}

/** @param {Position} position */
function tabs({ base, views, view }) {
  const tab = (/** @type {View} */ { name, title }) =>
    h("a", { href: link(base, name), "aria-current": name === view.name && "page" }, icon(name), t(title));
  return h("nav", { class: "views" }, views.map(tab));
}

function changeLanguage() {
  switchLanguage();
  go();
}

/** Reloading also drops whatever the page still holds of this caller's. */
function signOut() {
  forgetKey();
  location.replace(location.pathname);
}
