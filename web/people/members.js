// Who may use a base.

import { call, getAll, path } from "../api/client.js";
import { isAdministrator, LEVELS } from "../app/caller.js";
import { t } from "../text/language.js";
import { datalist, field, iconButton, input, mainButton, select } from "../ui/controls.js";
import { confirmThen, formDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { toast, toastError } from "../ui/feedback.js";
import { pagedRows } from "../ui/paged.js";
import { actions, card, row } from "../ui/sections.js";
import { levelField, levelSelect } from "./levels.js";
import { knownGroups, principalName } from "./readers.js";

/** @param {import("../app/routes.js").Context} context */
export async function memberSettings({ base, api }) {
  const route = (/** @type {string} */ member) => api + path`/members/${member}`;
  const { parts, refresh } = pagedRows(
    `${api}/members`,
    "members",
    memberRow,
    t("This base has no members, so only administrators and keys reach it."),
  );

  /** @param {Api.Member} entry */
  function memberRow({ member, level }) {
    const name = principalName(member);
    const choice = levelSelect(LEVELS, level);
    choice.ariaLabel = t("Rights of {name}", { name });
    choice.onchange = () =>
      call("PUT", route(member), { level: choice.value })
        .then(() => toast(t("Saved")), toastError)
        .then(() => refresh())
        .catch(toastError);
    const remove = () =>
      confirmThen(
        t("Remove “{name}”?", { name }),
        t("The rights that this membership gives end at once."),
        t("Remove"),
        () => call("DELETE", route(member)).then(() => refresh()),
      );
    return row(name, "", [choice, iconButton("remove", t("Remove “{name}”", { name }), remove)]);
  }

  async function add() {
    const [group, users] = await Promise.all([
      knownGroups(),
      isAdministrator() ? getAll("users", "users") : [],
    ]);
    /** @type {Record<string, string[]>} */
    const known = { group, user: users.map(({ name }) => name) };
    const [kind, offers] = [
      select("kind", [
        ["group", t("Group")],
        ["user", t("User")],
      ]),
      h("div"),
    ];
    const offer = () => fill(offers, datalist("principals", known[kind.value]));
    kind.onchange = offer;
    const fields = [
      h(
        "div",
        { class: "pair" },
        field(t("Kind"), kind),
        field(t("Name"), input("name", { required: true, list: "principals" })),
      ),
      offer(),
      levelField(LEVELS),
    ];
    formDialog(t("Add a member"), t("Add"), fields, ({ kind, name, level }) =>
      call("PUT", route(`${kind}:${name}`), { level }).then(() => refresh()),
    );
  }

  await refresh();
  return card(
    t("Members of “{name}”", { name: base.name }),
    t("Users and groups that may use this base. A document can be limited further to its own readers."),
    parts,
    actions(mainButton(t("Add a member"), add)),
  );
}
