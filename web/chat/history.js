// The list of past conversations.

import { call, get, path, query } from "../api/client.js";
import { currentRoute, go, link } from "../app/routes.js";
import { t } from "../text/language.js";
import { button, iconButton } from "../ui/controls.js";
import { confirmThen } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";

/** @param {import("../app/routes.js").Context} context */
export async function conversationList({ base, api }) {
  const element = h("nav", { class: "conversations", "aria-label": t("Past conversations") });

  /** @param {Api.Conversation} conversation */
  function entry({ id, title }) {
    const isOpen = id === currentRoute().item;
    const remove = async () => {
      await call("DELETE", api + path`/conversations/${id}`);
      return isOpen ? go(link(base.name, "chat")) : refresh();
    };
    return h(
      "div",
      {},
      h("a", { href: link(base.name, "chat", id), title, "aria-current": isOpen && "page" }, title),
      iconButton("remove", t("Delete “{name}”", { name: title }), () =>
        confirmThen(t("Delete this conversation?"), title, t("Delete"), remove),
      ),
    );
  }

  /** @param {string} [cursor] @returns {Promise<HTMLElement[]>} */
  async function page(cursor) {
    const { conversations, next_cursor } = await get(`${api}/conversations${query({ limit: 50, cursor })}`);
    const more = button(t("Show more"), async () => more.replaceWith(...(await page(next_cursor))), {
      class: "button quiet small",
    });
    return [...conversations.map(entry), ...(next_cursor ? [more] : [])];
  }

  async function refresh() {
    const entries = await page();
    fill(element, entries.length ? entries : h("p", {}, t("Your conversations will be kept here.")));
  }

  await refresh();
  return { element, refresh };
}
