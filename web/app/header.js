// The bar with the bases, the views and the user's own choices.

import { isChinese, switchLanguage, t } from "../text/language.js";
import { button, iconButton, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { currentUser, isAdministrator, isGuarded } from "./caller.js";
import { newBase } from "./new-base.js";
import { go, lastPlace, link, NO_BASE } from "./routes.js";
import { signOut } from "./sign-in.js";
import { switchTheme } from "./theme.js";

/** @import { View } from "./views.js" */
/** @typedef {{base: string, views: View[], view?: View}} Position */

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
      accountLink(),
      isGuarded() && iconButton("leave", t("Sign out"), signOut),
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
  picker.onchange = () => go(link(picker.value, position?.view?.name));
  return h("div", { class: "bases" }, picker, isAdministrator() && iconButton("add", t("New base"), newBase));
}

/** From another view, the chat's tab leads back to the conversation that was open. @param {Position} position */
function tabs({ base, views, view }) {
  const tab = (/** @type {View} */ { name, title }) =>
    h(
      "a",
      {
        href: name === "chat" && view?.name !== name ? lastPlace(base, name) : link(base, name),
        "aria-current": name === view?.name && "page",
      },
      icon(name),
      t(title),
    );
  return h("nav", { class: "views", "aria-label": t("Views") }, views.map(tab));
}

function changeLanguage() {
  switchLanguage();
  go();
}

function accountLink() {
  const user = currentUser();
  if (!user) return null;
  const label = t("Account of {name}", { name: user.name });
  return h(
    "a",
    { class: "button quiet square", href: link(NO_BASE, "account"), title: label, "aria-label": label },
    icon("user"),
  );
}
