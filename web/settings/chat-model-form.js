import { call, path } from "../api/client.js";
import { counted, t } from "../text/language.js";
import { field, input, linesInput, select } from "../ui/controls.js";
import { formDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { refuseIfTaken } from "./names.js";

/** Each preset's name, and its usual address. A cloud needs none. @returns {Record<string, [string, string]>} */
export const presets = () => ({
  ollama: ["Ollama", "http://127.0.0.1:11434"],
  compatible: [t("OpenAI-compatible"), "http://127.0.0.1:1234/v1"],
  openai: ["OpenAI", ""],
  deepseek: ["DeepSeek", ""],
  dashscope: [t("Alibaba DashScope"), ""],
  ark: [t("Volcengine Ark"), ""],
  zhipu: [t("Zhipu"), ""],
  vllm: ["vLLM", "http://127.0.0.1:8000"],
  sglang: ["SGLang", "http://127.0.0.1:30000"],
  llama_cpp: ["llama.cpp", "http://127.0.0.1:8081"],
  textgen: ["text-generation-webui", "http://127.0.0.1:5000"],
});

/** @param {Api.ChatModel | null} model Null to add one. @param {string[]} names Of all models. @param {(name: string) => unknown} then */
export function editChatModel(model, names, then) {
  const settings = model?.settings ?? {};
  const preset = select(
    "preset",
    Object.entries(presets()).map(([value, [label]]) => [value, label]),
    model?.protocol,
  );
  const url = input("url", { type: "url", value: model ? settings.url : presets().ollama[1] });
  const usualAddress = () => presets()[preset.value][1];
  const hint = () =>
    Object.assign(url, {
      required: Boolean(usualAddress()),
      placeholder: usualAddress() || t("The provider's own"),
    });
  preset.onchange = () => {
    if (!url.value || Object.values(presets()).some(([, usual]) => usual === url.value))
      url.value = usualAddress();
    hint();
  };
  hint();

  const others = names.filter((name) => name !== model?.name);
  const fields = [
    !model &&
      field(
        t("Name"),
        input("name", { required: true, value: names.includes("default") ? "" : "default" }),
        t("The one called “default” answers wherever no other is picked."),
      ),
    field(t("Provider"), preset),
    field(t("Address"), url),
    field(
      t("API key"),
      input("api_key", { type: "password", autocomplete: "new-password" }),
      t(
        model?.has_api_key
          ? "Leave it empty to keep the stored key. Another host needs it again."
          : "A local server usually needs none.",
      ),
    ),
    modelField(model),
    h(
      "div",
      { class: "pair" },
      field(
        t("Context in tokens"),
        input("context_tokens", {
          type: "number",
          min: 512,
          value: settings.context_tokens,
          placeholder: t("Automatic"),
        }),
      ),
      others.length > 0 &&
        field(
          t("Fallback"),
          select("fallback", [["", t("None")], ...others.map((name) => [name])], settings.fallback),
        ),
    ),
    field(
      t("Further request fields"),
      linesInput("extra_body", settings.extra_body ? [JSON.stringify(settings.extra_body)] : [], {
        rows: 1,
        placeholder: '{"reasoning_effort": "low"}',
      }),
      t("As JSON. They are added to each request."),
    ),
  ];
  formDialog(
    model ? t("Edit “{name}”", { name: model.name }) : t("Connect a chat model"),
    t("Save and test"),
    fields,
    async ({ name = model?.name ?? "", context_tokens, extra_body, ...texts }) => {
      if (!model) await refuseIfTaken("chat-models", "chat_models", name);
      const given = Object.fromEntries(Object.entries(texts).map(([key, value]) => [key, value || null]));
      await call("PUT", path`chat-models/${name}`, {
        ...settings,
        ...given,
        context_tokens: Number(context_tokens) || null,
        extra_body: fieldsOf(extra_body),
      });
      await then(name);
    },
  );
}

/** Offers the server's own list, by what the form says when the field is entered. @param {Api.ChatModel | null} model */
function modelField(model) {
  const [offers, status] = [h("datalist", { id: "offered-models" }), h("small", { role: "status" })];
  const name = input("model", { value: model?.settings?.model, list: offers.id });
  name.onfocus = async () => {
    const { preset, url, api_key } = Object.fromEntries(new FormData(name.form ?? undefined));
    const spec = { preset, url: url || null, api_key: api_key || null };
    /** @type {Api.OfferedModels} */
    const { models, detail } = await call(
      "POST",
      path`chat-models/${model?.name ?? "new"}/offered`,
      spec,
    ).catch((error) => ({ models: [], detail: error.message }));
    fill(
      offers,
      models.map((value) => h("option", { value })),
    );
    status.title = detail ?? "";
    status.textContent = models.length
      ? counted(models.length, "The server offers 1 model.", "The server offers {n} models.")
      : t("The server listed no models. Check its address and key, or type the name.");
  };
  const element = field(t("Model"), name);
  element.append(offers, status);
  return element;
}

/** @param {string} json */
function fieldsOf(json) {
  try {
    return JSON.parse(json || "{}");
  } catch {
    throw new Error(t("The further request fields are not valid JSON."));
  }
}
