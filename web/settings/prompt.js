import { call } from "../api/client.js";
import { t } from "../text/language.js";
import { field, form, linesInput } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { toast } from "../ui/feedback.js";
import { card } from "../ui/sections.js";

const PARTS = /** @type {const} */ ([
  ["role", "Role"],
  ["workflow", "Workflow"],
  ["tools", "Tools"],
  ["skills", "Skills"],
  ["examples", "Examples"],
  ["guardrails", "Guardrails"],
  ["question", "Question"],
]);
const PLACEHOLDERS = "{{base}} {{date}} {{language}} {{question}}";

/** @param {import("../app/routes.js").Context} context */
export async function promptSettings({ base, api }) {
  const fields = PARTS.map(([name, words]) =>
    field(
      t(words),
      linesInput(name, [base.prompt[name] ?? ""], { rows: 2, placeholder: t("The built-in text") }),
      name === "guardrails"
        ? t("Keep the word NO_ANSWER: a reply that starts with it counts as a refusal.")
        : "",
    ),
  );
  /** @param {import("../ui/controls.js").Values} values */
  async function save(values) {
    // A part that was set to be empty stays so.
    const prompt = PARTS.map(([name]) => [name, values[name] || (base.prompt[name] === "" ? "" : null)]);
    await call("PATCH", api, { prompt: Object.fromEntries(prompt) });
    toast(t("Saved"));
  }
  return card(
    t("Prompt"),
    t("What the chat model is told in this base. A part that you leave empty keeps its built-in text."),
    h("p", { class: "hint" }, t("Placeholders:"), " ", h("code", {}, PLACEHOLDERS)),
    form(t("Save"), save, fields),
  );
}
