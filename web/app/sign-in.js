// The ways in: single sign-on, a password, or a key.

import { call, get, recode, routeAddress } from "../api/client.js";
import { forgetKey, storedKey, storeKey } from "../api/key.js";
import { t } from "../text/language.js";
import { checkbox, field, form, input, passwordInput } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { faultNotice, notice } from "../ui/feedback.js";
import { card } from "../ui/sections.js";
import { go } from "./routes.js";

const PLACE = "lorebase.place";

/** Shown after the service has refused a call. @param {boolean} wasSignedIn */
export async function signIn(wasSignedIn) {
  const hadKey = Boolean(storedKey());
  forgetKey();
  /** @type {Api.WaysIn} */
  const { has_users, single_sign_on } = await get("sign-in");
  const takesPeople = has_users || Boolean(single_sign_on);
  const withKey = keyForm(hadKey, !takesPeople || hadKey);
  const ways = takesPeople
    ? [
        wasSignedIn && notice("plain", t("You have been signed out. Sign in again to go on.")),
        providerFailure(),
        single_sign_on && providerLink(single_sign_on),
        has_users && passwordForm(!hadKey),
        h("details", { class: "folded", open: hadKey }, h("summary", {}, t("Use a key")), withKey),
      ]
    : [withKey];
  const title = t(takesPeople ? "Sign in to Lorebase" : "Lorebase needs a key");
  return h("div", { class: "page narrow" }, card(title, "", ways));
}

/** Reloading also drops whatever the page still holds of this user's. */
export async function signOut() {
  if (storedKey()) forgetKey();
  else await call("DELETE", "sessions/current");
  location.replace(location.pathname);
}

/** The provider sends the user back to the front page, wherever the visit began. */
export function resumePlace() {
  const place = sessionStorage.getItem(PLACE);
  sessionStorage.removeItem(PLACE);
  if (place && !location.hash) history.replaceState(null, "", place);
}

/** @param {string} name @param {string} password */
export const startSession = (name, password) =>
  call("POST", "sessions", { name, password, cookie: true }).catch(
    recode({ 401: "wrong_password", 429: "too_many_tries" }),
  );

/** @param {string} provider */
const providerLink = (provider) =>
  h(
    "a",
    {
      class: "button primary",
      href: routeAddress("sessions/oidc"),
      onclick: () => sessionStorage.setItem(PLACE, location.hash),
    },
    t("Sign in with {name}", { name: provider }),
  );

function providerFailure() {
  const code = new URLSearchParams(location.search).get("sign_in_error");
  if (!code) return null;
  history.replaceState(null, "", location.pathname + location.hash);
  return h("div", { role: "alert" }, faultNotice({ code, message: "" }, "bad"));
}

/** @param {boolean} autofocus */
const passwordForm = (autofocus) =>
  form(t("Sign in"), ({ name, password }) => startSession(name, password).then(() => go()), [
    field(t("User name"), input("name", { required: true, autofocus, autocomplete: "username" })),
    field(t("Password"), passwordInput("password", "current-password")),
  ]);

/** @param {boolean} wasRefused @param {boolean} autofocus */
function keyForm(wasRefused, autofocus) {
  const fields = [
    field(
      t("Key"),
      passwordInput("key", "current-password", { autofocus }),
      t("The service's LOREBASE_API_KEY, or a key from its administrator."),
    ),
    checkbox("remember", t("Remember on this device")),
    wasRefused && notice("bad", t("This key is not accepted.")),
  ];
  const submit = (/** @type {import("../ui/controls.js").Values} */ { key, remember }) => {
    storeKey(key, Boolean(remember));
    go();
  };
  return form(t("Use this key"), submit, fields);
}
