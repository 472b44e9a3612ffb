import { call, path } from "../api/client.js";
import { isGuarded } from "../app/caller.js";
import { readersField, readersOf } from "../people/readers.js";
import { t } from "../text/language.js";
import { field, input, itemsOf, linesInput } from "../ui/controls.js";
import { formDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { refuseIfTaken } from "./names.js";

/** @import { Values } from "../ui/controls.js" */

/** @param {string} api @param {Partial<FollowedSource>} source A new one has only its type. @param {() => unknown} then */
export function editSource(api, source, then) {
  const { type, metadata } = source;
  const [fields, read] = type === "folder" ? folderFields(source) : webFields(source);
  const title = source.name
    ? t("Edit “{name}”", { name: source.name })
    : t(type === "folder" ? "Follow a folder" : "Follow web pages");
  const name =
    !source.name &&
    field(t("Name"), input("name", { required: true, maxlength: 64 }), t("Letters, digits, - and _."));
  formDialog(
    title,
    t("Save"),
    [name, ...fields, isGuarded() && readersField(source.readers)],
    async (values) => {
      if (!source.name) await refuseIfTaken(`${api}/sources`, "sources", values.name);
      const readers = isGuarded() ? readersOf(values) : source.readers;
      await call("PUT", api + path`/sources/${source.name ?? values.name}`, {
        type,
        metadata,
        readers,
        ...read(values),
      });
      await then();
    },
  );
}

/** @param {Partial<FollowedSource>} source @returns {[HTMLElement[], (values: Values) => object]} */
const folderFields = ({ path, include = [], exclude = [] }) => [
  [
    field(
      t("Folder on the server"),
      input("path", { value: path, required: true, placeholder: "/srv/handbook" }),
      t("It must lie under one of the roots in the service's settings, and be granted to this base."),
    ),
    h(
      "div",
      { class: "pair" },
      field(
        t("Include"),
        linesInput("include", include, { placeholder: "**/*.pdf" }),
        t("One pattern on each line."),
      ),
      field(t("Exclude"), linesInput("exclude", exclude, { placeholder: "drafts/**" })),
    ),
  ],
  (values) => ({ path: values.path, include: itemsOf(values.include), exclude: itemsOf(values.exclude) }),
];

/** @param {Partial<FollowedSource>} source @returns {[HTMLElement[], (values: Values) => object]} */
const webFields = ({ urls = [], sitemap }) => [
  [
    field(
      t("Addresses"),
      linesInput("urls", urls, { placeholder: "https://example.com/faq" }),
      t("One on each line."),
    ),
    field(
      t("Sitemap"),
      input("sitemap", { type: "url", value: sitemap, placeholder: "https://example.com/sitemap.xml" }),
    ),
  ],
  (values) => ({ urls: itemsOf(values.urls), sitemap: values.sitemap || null }),
];
