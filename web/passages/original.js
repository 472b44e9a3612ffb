import { t } from "../text/language.js";
import { h } from "../ui/dom.js";

/** A link to where a document lives. Metadata is anybody's text, so only a web address counts. @param {Api.Metadata} metadata */
export const originalLink = ({ source_url: href }, style = "button small") =>
  typeof href === "string" &&
  /^https?:\/\//i.test(href) &&
  h(
    "a",
    { class: style, href, title: href, target: "_blank", rel: "noopener noreferrer" },
    t("Open the original"),
  );
