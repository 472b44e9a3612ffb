// Draws the view that the address names.

import { accountView } from "../account/view.js";
import { apiEvents, get, hasCode, path } from "../api/client.js";
import { acceptDrops } from "../documents/drops.js";
import { announceRefusals } from "../documents/tray.js";
import { closePanel, panel } from "../passages/panel.js";
import { locale, t } from "../text/language.js";
import { button } from "../ui/controls.js";
import { closeDialogs } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { emptyState, errorNotice, toasts } from "../ui/feedback.js";
import { staleness } from "../ui/poll.js";
import { currentUser, enterBase, forgetCaller, identify, isAdministrator, may } from "./caller.js";
import { header } from "./header.js";
import { newBase } from "./new-base.js";
import { currentRoute, go, link, NO_BASE } from "./routes.js";
import { resumePlace, signIn } from "./sign-in.js";
import { applyTheme } from "./theme.js";
import { VIEWS } from "./views.js";

const LAST_BASE = "lorebase.base";

const [top, main] = [h("header", { class: "top" }), h("main", { tabindex: -1 })];
/** How far each address was scrolled. @type {Map<string, number>} */
const scrolled = new Map();
let visit = new AbortController();
let isSigningIn = false;

applyTheme();
acceptDrops();
announceRefusals();
resumePlace();
fill(document.body, top, staleness, main, panel, toasts);
main.onscroll = () => main.inert || scrolled.set(location.hash, main.scrollTop);
addEventListener("hashchange", draw);
apiEvents.addEventListener("unauthorized", askToSignIn);
draw();

async function draw() {
  isSigningIn = false;
  const signal = leave();
  try {
    await identify(signal);
    /** @type {Api.BaseList} */
    const { bases } = await get("bases", signal);
    const route = currentRoute();
    const isAccount = route.base === NO_BASE;
    const base = route.base && !isAccount ? bases.find(({ name }) => name === route.base) : usualBase(bases);
    enterBase(base);
    const views = VIEWS.filter(({ level }) => may(level));
    if (isAccount) {
      document.title = `${t("Account")} · Lorebase`;
      const content = await accountView();
      return signal.aborted || show(header(bases, base && { base: base.name, views }), content);
    }
    if (!base) return show(header(bases), noBase(route.base));

    const firstView = base.chunks || !may("write") ? "chat" : "documents";
    const view = views.find(({ name }) => name === (route.view || firstView)) ?? views[0];
    if (view.name !== route.view) history.replaceState(null, "", link(base.name, view.name));
    localStorage.setItem(LAST_BASE, base.name);
    document.title = `${t(view.title)} · ${base.name} · Lorebase`;
    fill(top, header(bases, { base: base.name, views, view }));

    const content = await view.draw({ ...currentRoute(), base, api: path`bases/${base.name}`, signal });
    if (!signal.aborted) show(null, content);
  } catch (error) {
    if (signal.aborted || hasCode(error, "unauthorized")) return;
    show(top.firstChild ? null : header([]), failure(error));
  }
}

/** Several calls may be refused at once. */
async function askToSignIn() {
  if (isSigningIn) return;
  isSigningIn = true;
  const [signal, wasSignedIn] = [leave(), currentUser() !== null];
  forgetCaller();
  enterBase(undefined);
  const content = await signIn(wasSignedIn).catch(failure);
  if (!signal.aborted) show(header([]), content);
}

/** Ends the visit to the view that is shown, and begins the next. */
function leave() {
  visit.abort();
  visit = new AbortController();
  closeDialogs();
  closePanel();
  // The view that is left stays in sight, and would send a file or a question to its own base.
  main.inert = true;
  document.documentElement.lang = locale();
  return visit.signal;
}

/** @param {unknown} error */
const failure = (error) => h("div", { class: "page" }, errorNotice(error, button(t("Try again"), go)));

/** @param {import("../ui/dom.js").Child[] | null} above @param {HTMLElement} content */
function show(above, content) {
  if (above) fill(top, above);
  fill(main, content).scrollTo(0, scrolled.get(location.hash) ?? 0);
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
    t(
      isAdministrator()
        ? "A base is a set of documents that are searched together."
        : "Ask an administrator to make you a member of a base.",
    ),
    isAdministrator() && button(t("New base"), newBase, { class: "button primary" }),
  );
