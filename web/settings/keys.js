import { call, get, getAll, path } from "../api/client.js";
import { LEVELS, needsKey } from "../app/caller.js";
import { date, dotted } from "../text/format.js";
import { t } from "../text/language.js";
import { button, checkbox, field, input, select } from "../ui/controls.js";
import { confirmThen, formDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { badge, notice } from "../ui/feedback.js";
import { card, row, rows } from "../ui/sections.js";

const LEVEL_NAMES = /** @type {const} */ ({
  read: "Ask and search",
  write: "Also change documents",
  admin: "Administer",
});

export async function keySettings() {
  const [title, summary] = [
    t("Keys"),
    t("Give each person and program a key of its own, with only the rights that it needs."),
  ];
  if (!needsKey()) {
    return card(
      title,
      summary,
      notice(
        "plain",
        t(
          "No key is set, so Lorebase serves only this machine. Start it with LOREBASE_API_KEY to let others in, and to make keys here.",
        ),
      ),
    );
  }
  const [list, fresh] = [rows(), h("div", { role: "status" })];
  const refresh = async () => fill(list, (await getAll("keys", "keys")).map(keyRow));

  /** @param {Api.ApiKey} key */
  function keyRow({ id, name, level, bases, filter, requests_per_minute: n, created_at }) {
    const revoke = () =>
      confirmThen(
        t("Revoke “{name}”?", { name }),
        t("Whoever uses this key is locked out at once."),
        t("Revoke"),
        async () => {
          await call("DELETE", path`keys/${id}`);
          fill(fresh);
          await refresh();
        },
      );
    const limits = dotted(
      bases?.join(", ") ?? t("All bases"),
      filter && t("With a filter"),
      n ? t("{n} requests a minute", { n }) : "",
      date(created_at),
    );
    return row([name, badge("plain", t(LEVEL_NAMES[level]))], limits, [
      button(t("Revoke"), revoke, { class: "button danger small" }),
    ]);
  }

  /** @param {string} secret */
  function reveal(secret) {
    const box = input("secret", {
      value: secret,
      readonly: true,
      "aria-label": t("Key"),
      onfocus: () => box.select(),
    });
    fill(
      fresh,
      h("div", { class: "stack" }, notice("good", t("Copy this key now. It will not be shown again.")), box),
    );
    return refresh();
  }

  await refresh();
  return card(
    title,
    summary,
    fresh,
    list,
    h(
      "div",
      { class: "actions" },
      button(t("New key"), () => newKey(reveal), { class: "button primary" }),
    ),
  );
}

/** @param {(secret: string) => unknown} then */
async function newKey(then) {
  /** @type {Api.BaseList} */
  const { bases } = await get("bases");
  const fields = [
    field(t("Name"), input("name", { required: true, maxlength: 200 }), t("Whose it is, or what it is for.")),
    h(
      "div",
      { class: "pair" },
      field(
        t("Rights"),
        select(
          "level",
          LEVELS.map((level) => [level, t(LEVEL_NAMES[level])]),
        ),
      ),
      field(t("Requests a minute"), input("rate", { type: "number", min: 1, placeholder: t("No limit") })),
    ),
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
    const request = {
      name: values.name,
      level: values.level,
      bases: chosen.length ? chosen : null,
      requests_per_minute: Number(values.rate) || null,
    };
    await then((await call("POST", "keys", request)).key);
  });
}
