// Draws the view that the address names.

import { get, hasCode, path } from "../api/client.js";
import { acceptDrops } from "../documents/drops.js";
import { closePanel, panel } from "../passages/panel.js";
import { locale, t } from "../text/language.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { emptyState, errorNotice, toasts } from "../ui/feedback.js";
import { forgetCaller, identify, isAdministrator, may } from "./caller.js";
import { header } from "./header.js";
import { newBase } from "./new-base.js";
import { currentRoute, go, link } from "./routes.js";
import { signIn } from "./sign-in.js";
import { applyTheme } from "./theme.js";
import { VIEWS } from "./views.js";

const LAST_BASE = "lorebase.base";

const [top, main] = [h("header", { class: "top" }), h("main", { tabindex: -1 })];
let visit = new AbortController();
let isAskingForKey = false;

applyTheme();
acceptDrops();
fill(document.body, top, main, panel, toasts);
addEventListener("hashchange", draw);
addEventListener("unauthorized", askForKey);
draw();

async function draw() {
  isAskingForKey = false;
  const signal = leave();
  // The view that is left stays in sight, and would send a file or a question to its own base.
  main.inert = true;
  try {
    await identify(signal);
    /** @type {Api.BaseList} */
    const { bases } = await get("bases", signal);
    const route = currentRoute();
    const base = route.base ? bases.find(({ name }) => name === route.base) : usualBase(bases);
    if (!base) return show(header(bases), noBase(route.base));

    const views = VIEWS.filter(({ level }) => may(level));
    const firstView = base.chunks || !may("write") ? "chat" : "documents";
    const view = views.find(({ name }) => name === (route.view || firstView)) ?? views[0];
    if (view.name !== route.view) history.replaceState(null, "", link(base.name, view.name));
    localStorage.setItem(LAST_BASE, base.name);
    document.title = `${t(view.title)} · ${base.name} · Lorebase`;
    fill(top, header(bases, { base: base.name, views, view }));

    const content = await view.draw({ ...route, base, api: path`bases/${base.name}`, signal });
    if (!signal.aborted) show(null, content);
  } catch (error) {
    if (signal.aborted || hasCode(error, "unauthorized")) return;
    show(
      top.firstChild ? null : header([]),
      h("div", { class: "page" }, errorNotice(error, button(t("Try again"), go))),
    );
  }
}

/** Several calls may be refused at once. */
function askForKey() {
  if (isAskingForKey) return;
  isAskingForKey = true;
  leave();
  forgetCaller();
  document.querySelector("dialog")?.close();
  show(header([]), signIn());
}

/** Ends the visit to the view that is shown, and begins the next. */
function leave() {
  visit.abort();
  visit = new AbortController();
  closePanel();
  document.documentElement.lang = locale();
  return visit.signal;
}

/** @param {import("../ui/dom.js").Child[] | null} above @param {HTMLElement} content */
function show(above, content) {
  if (above) fill(top, above);
  fill(main, content).scrollTo(0, 0);
  main.inert = false;
  // On a touch screen, a focused field would cover half of the page with the keyboard.
  const field = matchMedia("(hover: none)").matches ? null : content.querySelector("[autofocus]");
  (field instanceof HTMLElement ? field : main).focus({ preventScroll: true });
}

/** @param {Api.Base[]} bases */
const usualBase = (bases) =>
  bases.find(({ name }) => name === localStorage.getItem(LAST_BASE)) ?? bases.at(0);

/** @param {string} name */
const noBase = (name) =>
  emptyState(
    name ? t("There is no base “{name}”", { name }) : t("There is no base yet"),
    t("A base is a set of documents that are searched together."),
    isAdministrator() && button(t("New base"), newBase, { class: "button primary" }),
  );
