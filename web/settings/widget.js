// The publishable keys with which other sites show this base's chat.

import { call, getAll } from "../api/client.js";
import { isGuarded } from "../app/caller.js";
import { t } from "../text/language.js";
import { field, input, itemsOf, linesInput, mainButton } from "../ui/controls.js";
import { revealSecret } from "../ui/copy.js";
import { formDialog } from "../ui/dialog.js";
import { fill } from "../ui/dom.js";
import { actions, card, rows } from "../ui/sections.js";
import { keyRow, unguardedNotice } from "./keys.js";

const USUAL_RATE = 60;

/** @param {import("../app/routes.js").Context} context */
export async function widgetSettings({ base }) {
  const [title, summary] = [
    t("Chat widget"),
    t(
      "One script tag adds a chat to your own site. Its key is public: whoever has it can ask about all documents in this base that name no readers.",
    ),
  ];
  if (!isGuarded()) return card(title, summary, unguardedNotice());
  const list = rows();

  async function refresh() {
    /** @type {Api.ApiKey[]} */
    const keys = await getAll("keys", "keys");
    const own = keys.filter(({ origins, bases }) => origins?.length && bases?.includes(base.name));
    fill(
      list,
      own.map((key) => keyRow("keys", key, refresh)),
    );
  }

  await refresh();
  return card(
    title,
    summary,
    list,
    actions(mainButton(t("New widget"), () => newWidget(base.name, refresh))),
  );
}

/** @param {string} base @param {() => unknown} refresh */
function newWidget(base, refresh) {
  const fields = [
    field(t("Name"), input("name", { required: true, maxlength: 200 })),
    field(
      t("Sites that may show it"),
      linesInput("origins", [], { required: true, placeholder: "https://intranet.example" }),
      t("One on each line."),
    ),
    field(
      t("Requests a minute"),
      input("rate", { type: "number", min: 1, required: true, value: USUAL_RATE }),
      t("For all visitors together."),
    ),
  ];
  formDialog(t("New widget"), t("Create"), fields, async ({ name, origins, rate }) => {
    const { key } = await call("POST", "keys", {
      name,
      level: "read",
      bases: [base],
      origins: itemsOf(origins).map(originOf),
      requests_per_minute: Number(rate),
    });
    const tag = `<script type="module" src="${new URL("../widget.js", import.meta.url)}" data-key="${key}"></script>`;
    revealSecret(t("Script tag"), t("Paste this into your site's pages. It will not be shown again."), tag);
    await refresh();
  });
}

/** People paste a page's whole address. @param {string} address */
function originOf(address) {
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address))
    throw new Error(t("“{name}” is no address that starts with http:// or https://.", { name: address }));
  return new URL(address).origin;
}
