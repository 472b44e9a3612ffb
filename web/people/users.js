// The users of the service, and their groups.

import { call, get, path, recode } from "../api/client.js";
import { currentUser, forgetCaller, isGuarded } from "../app/caller.js";
import { go } from "../app/routes.js";
import { startSession } from "../app/sign-in.js";
import { counted, t } from "../text/language.js";
import {
  changesFrom,
  checkbox,
  field,
  iconButton,
  input,
  itemsOf,
  linesInput,
  mainButton,
  passwordInput,
  smallButton,
} from "../ui/controls.js";
import { confirmThen, formDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { badge, notice } from "../ui/feedback.js";
import { pagedRows } from "../ui/paged.js";
import { actions, card, row } from "../ui/sections.js";

const PASSWORD_LENGTH = 8;

/** @param {string[]} groups */
export const groupsName = (groups) =>
  groups.length ? t("Groups: {names}", { names: groups.join(", ") }) : "";

/** @param {string} label */
export const newPasswordField = (label, required = true) =>
  field(
    label,
    passwordInput("password", "new-password", { minlength: PASSWORD_LENGTH, required }),
    required
      ? t("At least {n} characters.", { n: PASSWORD_LENGTH })
      : t("Leave it empty to keep the present one."),
  );

export async function userSettings() {
  const users = pagedRows("users", "users", (user) => userRow(user, refresh), t("There are no users yet."));
  const groups = actions();
  const groupCard = card(t("Groups"), t("A group exists as soon as a user is put into it."), groups);

  async function refresh() {
    /** @type {[Api.GroupList, void]} */
    const [list] = await Promise.all([get("groups"), users.refresh()]);
    fill(
      groups,
      list.groups.map(({ name, users }) =>
        h("span", { class: "tag" }, `${name} · ${counted(users, "1 user", "{n} users")}`),
      ),
    );
    groupCard.hidden = !list.groups.length;
  }

  await refresh();
  return [
    card(
      t("Users"),
      t("A user sees a base after becoming one of its members, by name or through a group."),
      actions(mainButton(t("New user"), () => newUser(refresh))),
      users.parts,
    ),
    groupCard,
  ];
}

/** @param {Api.User} user @param {() => unknown} refresh */
function userRow(user, refresh) {
  const { name, groups, admin, disabled, single_sign_on } = user;
  const remove = () =>
    confirmThen(
      t("Delete “{name}”?", { name }),
      t(
        "The account goes for good, and its name cannot be used again. To lock someone out for a while, disable the account.",
      ),
      t("Delete"),
      () => call("DELETE", path`users/${name}`).then(refresh),
    );
  return row(
    [
      name,
      admin && badge("good", t("Administrator")),
      single_sign_on && badge("plain", t("Single sign-on")),
      disabled && badge("warning", t("Disabled")),
    ],
    groupsName(groups),
    [
      smallButton(t("Edit"), () => editUser(user, refresh)),
      name !== currentUser()?.name && iconButton("remove", t("Delete “{name}”", { name }), remove),
    ],
  );
}

/** @param {string[]} groups */
const groupsField = (groups) =>
  field(t("Groups"), linesInput("groups", groups, { rows: 2 }), t("One on each line."));

/** @param {boolean} isTicked */
const adminBox = (isTicked) =>
  checkbox("admin", t("Administrator"), isTicked, t("Has every right, in every base."));

/** @param {() => unknown} refresh */
function newUser(refresh) {
  const isFirst = !isGuarded();
  const fields = [
    isFirst &&
      notice("warning", t("The first user is the administrator. From then on, everybody must sign in.")),
    field(t("User name"), input("name", { required: true })),
    newPasswordField(t("Password")),
    groupsField([]),
    !isFirst && adminBox(false),
  ];
  formDialog(t("New user"), t("Create"), fields, async ({ name, password, groups, admin }) => {
    const user = { name, password, groups: itemsOf(groups), admin: isFirst || Boolean(admin) };
    await call("POST", "users", user).catch(recode({ 409: "name_taken" }));
    if (!isFirst) return refresh();
    await startSession(name, password);
    forgetCaller();
    go();
  });
}

/** @param {Api.User} user @param {() => unknown} refresh */
function editUser(user, refresh) {
  const { name, single_sign_on } = user;
  const fields = [
    single_sign_on
      ? h("p", { class: "hint" }, t("This user's groups come from the sign-in provider."))
      : groupsField(user.groups),
    !single_sign_on && newPasswordField(t("New password"), false),
    adminBox(user.admin),
    checkbox(
      "disabled",
      t("Disabled"),
      user.disabled,
      t("Is signed out at once, and personal keys stop working."),
    ),
  ];
  formDialog(t("Edit “{name}”", { name }), t("Save"), fields, async (values) => {
    const given = {
      groups: single_sign_on ? user.groups : itemsOf(values.groups),
      admin: "admin" in values,
      disabled: "disabled" in values,
    };
    await call("PATCH", path`users/${name}`, {
      ...changesFrom(user, given),
      password: values.password || undefined,
    });
    await refresh();
  });
}
