import { call, get, path } from "../api/client.js";
import { dotted, duration } from "../text/format.js";
import { t } from "../text/language.js";
import { button, iconButton } from "../ui/controls.js";
import { confirmThen } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { badge, errorNotice, explainedNotice, notice, waiting } from "../ui/feedback.js";
import { card, row, rows } from "../ui/sections.js";
import { editChatModel, presets } from "./chat-model-form.js";

const SMALL = { class: "button small" };

/** @param {import("../app/routes.js").Context} context */
export async function chatModelSettings({ base }) {
  const list = rows();
  /** @type {string[]} */
  let names = [];

  /** @param {string} [saved] The name of a model to test at once. */
  async function refresh(saved) {
    /** @type {Api.ChatModel[]} */
    const models = (await get("chat-models")).chat_models;
    names = models.map(({ name }) => name);
    fill(
      list,
      models.map((model) => modelRow(model, model.name === saved)),
    );
  }

  /** @param {Api.ChatModel} model @param {boolean} isToBeTested */
  function modelRow(model, isToBeTested) {
    const { name, protocol, settings } = model;
    const [route, verdict] = [path`chat-models/${name}`, h("div", { role: "status" })];
    const test = button(t("Test"), () => testConnection(route, verdict), SMALL);
    const remove = () =>
      confirmThen(t("Delete “{name}”?", { name }), t("Its address and key are forgotten."), t("Delete"), () =>
        call("DELETE", route).then(() => refresh()),
      );
    if (isToBeTested) test.click();
    return row(
      [name, name === base.chat_model && badge("good", t("Answers in this base"))],
      dotted(presets()[protocol]?.[0], settings?.model, settings?.url),
      [
        test,
        button(t("Edit"), () => editChatModel(model, names, refresh), SMALL),
        iconButton("remove", t("Delete “{name}”", { name }), remove),
      ],
      verdict,
    );
  }

  await refresh();
  const add = button(t("Connect a chat model"), () => editChatModel(null, names, refresh), {
    class: "button primary",
  });
  return card(
    t("Chat models"),
    t("A chat model writes the answers. Without one, they are sentences quoted from your documents."),
    list,
    h("div", { class: "actions" }, add),
  );
}

/** @param {string} route @param {HTMLElement} verdict */
async function testConnection(route, verdict) {
  fill(verdict, waiting(t("Calling the model…")));
  const outcome = call("POST", `${route}/test`).then(({ ok, detail, ms }) =>
    ok
      ? notice("good", t("Connected. The model answered in {time}.", { time: duration(ms) }))
      : explainedNotice("bad", t("The model did not answer. Check its address, name and key."), detail),
  );
  fill(verdict, await outcome.catch(errorNotice));
}
