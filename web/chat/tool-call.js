import { duration } from "../text/format.js";
import { t } from "../text/language.js";
import { h } from "../ui/dom.js";
import { badge } from "../ui/feedback.js";

/** @param {Api.ToolCall} call */
export const toolCall = (call) =>
  h(
    "details",
    { class: "tool" },
    h(
      "summary",
      {},
      t("Tool"),
      " ",
      h("code", {}, call.name),
      call.is_error && badge("bad", t("Failed")),
      h("small", {}, duration(call.ms)),
    ),
    value(t("Arguments"), call.arguments),
    value(t("Result"), call.result),
  );

/** @param {string} label @param {unknown} content */
const value = (label, content) =>
  content !== null &&
  h(
    "div",
    {},
    h("small", {}, label),
    h("pre", { tabindex: 0 }, typeof content === "string" ? content : JSON.stringify(content, null, 2)),
  );
