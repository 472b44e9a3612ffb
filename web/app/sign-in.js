import { forgetKey, storedKey, storeKey } from "../api/key.js";
import { t } from "../text/language.js";
import { checkbox, field, form, input } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { notice } from "../ui/feedback.js";
import { card } from "../ui/sections.js";
import { go } from "./routes.js";

/** Asks for a key, after the service has refused a call. */
export function signIn() {
  const refusal = storedKey() && notice("bad", t("This key is not accepted."));
  forgetKey();
  const key = input("key", {
    type: "password",
    autocomplete: "current-password",
    required: true,
    autofocus: true,
  });
  const fields = [
    field(t("Key"), key, t("The service's LOREBASE_API_KEY, or a key from its administrator.")),
    checkbox("remember", t("Remember on this device")),
    refusal,
  ];
  const submit = (/** @type {import("../ui/controls.js").Values} */ { key, remember }) => {
    storeKey(key, Boolean(remember));
    go();
  };
  return h(
    "div",
    { class: "page narrow" },
    card(t("Lorebase needs a key"), "", form(t("Sign in"), submit, fields)),
  );
}
