import { call, get, getAll, path } from "../api/client.js";
import { isGuarded, ownLevels } from "../app/caller.js";
import { levelField, levelName } from "../people/levels.js";
import { principalName } from "../people/readers.js";
import { date, dotted } from "../text/format.js";
import { t } from "../text/language.js";
import { button, checkbox, field, input, mainButton } from "../ui/controls.js";
import { revealSecret } from "../ui/copy.js";
import { confirmThen, formDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { badge, notice } from "../ui/feedback.js";
import { actions, card, row, rows } from "../ui/sections.js";

export async function keySettings() {
  const [title, summary] = [
    t("Keys"),
    t("Give each program a key of its own, with only the rights that it needs."),
  ];
  return isGuarded() ? keyCard("keys", title, summary) : card(title, summary, unguardedNotice());
}

export const unguardedNotice = () =>
  notice(
    "plain",
    t(
      "Lorebase has no key and no users, so it serves only this machine. Start it with LOREBASE_API_KEY or add a user, to make keys here.",
    ),
  );

/** @param {"keys" | "me/keys"} route @param {string} title @param {string} summary */
export async function keyCard(route, title, summary) {
  const list = rows();
  /** @returns {Promise<unknown>} */
  const refresh = async () =>
    fill(
      list,
      (await getAll(route, "keys")).map((key) => keyRow(route, key, refresh)),
    );
  await refresh();
  return card(title, summary, list, actions(mainButton(t("New key"), () => newKey(route, refresh))));
}

/** @param {string} route @param {Api.ApiKey} key @param {() => unknown} refresh */
export function keyRow(route, key, refresh) {
  const { id, name, level, bases, filter, requests_per_minute: n, created_at, user, origins } = key;
  const revoke = () =>
    confirmThen(
      t("Revoke “{name}”?", { name }),
      t("Whoever uses this key is locked out at once."),
      t("Revoke"),
      () => call("DELETE", route + path`/${id}`).then(refresh),
    );
  const limits = dotted(
    user && principalName(`user:${user}`),
    origins?.join(", "),
    bases?.join(", ") ?? t("All bases"),
    filter && t("With a filter"),
    n ? t("{n} requests a minute", { n }) : "",
    date(created_at),
  );
  return row([name, badge("plain", origins?.length ? t("Widget") : levelName(level))], limits, [
    button(t("Revoke"), revoke, { class: "button danger small" }),
  ]);
}

/** @param {string} route @param {() => unknown} refresh */
async function newKey(route, refresh) {
  /** @type {Api.BaseList} */
  const { bases } = await get("bases");
  const fields = [
    field(t("Name"), input("name", { required: true, maxlength: 200 }), t("Whose it is, or what it is for.")),
    levelField(ownLevels()),
    field(t("Requests a minute"), input("rate", { type: "number", min: 1, placeholder: t("No limit") })),
    h(
      "fieldset",
      {},
      h("legend", {}, t("Only these bases")),
      bases.map(({ name }) => checkbox(`base ${name}`, name)),
      h("small", {}, t("With none ticked, it reaches all bases, also future ones.")),
    ),
  ];
  formDialog(t("New key"), t("Create"), fields, async (values) => {
    const chosen = bases.map(({ name }) => name).filter((name) => values[`base ${name}`]);
    const { key } = await call("POST", route, {
      name: values.name,
      level: values.level,
      bases: chosen.length ? chosen : null,
      requests_per_minute: Number(values.rate) || null,
    });
    revealSecret(t("Key"), t("Copy this key now. It will not be shown again."), key);
    await refresh();
  });
}
