// What belongs to the user who is signed in.

import { call, Problem, recode } from "../api/client.js";
import { currentUser } from "../app/caller.js";
import { startSession } from "../app/sign-in.js";
import { keyCard } from "../settings/keys.js";
import { dotted } from "../text/format.js";
import { t } from "../text/language.js";
import { field, form, passwordInput } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { emptyState, toast } from "../ui/feedback.js";
import { card, heading } from "../ui/sections.js";
import { groupsName, newPasswordField } from "../people/users.js";

export async function accountView() {
  const user = currentUser();
  if (!user) return emptyState(t("Account"), t("Only a user who has signed in has an account."));
  return h(
    "div",
    { class: "page" },
    heading(t("Account"), dotted(user.name, user.admin && t("Administrator"), groupsName(user.groups))),
    user.single_sign_on
      ? card(t("Password"), t("You sign in through your organisation, so you have no password here."))
      : card(t("Password"), t("Changing it signs you out everywhere else."), passwordForm(user.name)),
    await keyCard(
      "me/keys",
      t("Personal keys"),
      t("For MCP and OpenAI clients. Such a key never has more rights than you have."),
    ),
  );
}

/** @param {string} name */
function passwordForm(name) {
  const fields = [
    field(t("Present password"), passwordInput("old_password", "current-password")),
    h(
      "div",
      { class: "pair" },
      newPasswordField(t("New password")),
      field(t("New password again"), passwordInput("repeated_password", "new-password")),
    ),
  ];
  const element = form(
    t("Change password"),
    async ({ old_password, password, repeated_password }) => {
      if (password !== repeated_password) throw new Problem("passwords_differ");
      await call("PUT", "me/password", { old_password, password }).catch(
        recode({ 403: "wrong_old_password" }),
      );
      // The change has ended this session too.
      await startSession(name, password);
      element.reset();
      toast(t("Your password has been changed."));
    },
    fields,
  );
  return element;
}
