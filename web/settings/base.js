import { call, get } from "../api/client.js";
import { isAdministrator } from "../app/caller.js";
import { go } from "../app/routes.js";
import { t } from "../text/language.js";
import {
  button,
  changesFrom,
  checkbox,
  field,
  form,
  input,
  itemsOf,
  linesInput,
  select,
} from "../ui/controls.js";
import { confirmThen } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { toast } from "../ui/feedback.js";
import { card } from "../ui/sections.js";

/** @param {import("../app/routes.js").Context} context */
export async function baseSettings({ base, api }) {
  /** @type {Api.ChatModelList} */
  const { chat_models } = await get("chat-models");
  const names = [...new Set(["default", ...chat_models.map(({ name }) => name)])];
  const written = base.synonyms.map((group) => group.join(", "));
  const fields = [
    names.length > 1 &&
      field(
        t("Chat model"),
        select(
          "chat_model",
          names.map((name) => [name]),
          base.chat_model,
        ),
      ),
    checkbox("strict", t("Strict answers"), base.strict, t("Leave out sentences that no source supports.")),
    checkbox(
      "tools",
      t("Tools"),
      base.tools,
      t("Let the chat model calculate, query tables and search again."),
    ),
    field(
      t("Synonyms"),
      linesInput("synonyms", written, { placeholder: "PTO, annual leave, 年假" }),
      t("One group on each line, with commas between its words."),
    ),
    field(
      t("Days for which questions are kept"),
      input("question_log_days", { type: "number", min: 0, required: true, value: base.question_log_days }),
      t("Administrators of this base can read them, and the chat says so. 0 keeps none."),
    ),
  ];
  /** A line that was left alone stays as it is, even if its words hold commas. @param {string} line */
  const groupOf = (line) => base.synonyms[written.indexOf(line)] ?? itemsOf(line, /[,，、]/);
  /** @type {Record<string, unknown>} */
  let saved = { ...base };
  const save = form(
    t("Save"),
    async ({ chat_model, strict, tools, synonyms, question_log_days }) => {
      const values = {
        chat_model,
        strict: Boolean(strict),
        tools: Boolean(tools),
        synonyms: itemsOf(synonyms).map(groupOf),
        question_log_days: Number(question_log_days),
      };
      await call("PATCH", api, changesFrom(saved, values));
      saved = values;
      toast(t("Saved"));
    },
    fields,
  );

  const consequence = t("Its documents, conversations and labelled questions go for good.");
  const remove = () =>
    confirmThen(t("Delete “{name}”?", { name: base.name }), consequence, t("Delete"), () =>
      call("DELETE", api).then(() => go("#/")),
    );
  return [
    card(t("Answers and search in “{name}”", { name: base.name }), "", save),
    isAdministrator() &&
      card(
        t("Delete this base"),
        consequence,
        h("div", { class: "actions" }, button(t("Delete"), remove, { class: "button danger" })),
      ),
  ];
}
