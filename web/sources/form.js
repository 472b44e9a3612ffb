// The form that adds or edits a source.

import { call, path } from "../api/client.js";
import { isGuarded } from "../app/caller.js";
import { readersField, readersOf } from "../people/readers.js";
import { refuseIfTaken } from "../settings/names.js";
import { t } from "../text/language.js";
import { button, checkbox, field, input, select, valuesOf } from "../ui/controls.js";
import { formDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { drawField, readFields } from "./fields.js";
import { showPreview } from "./preview.js";
import { sourceTypes } from "./types.js";

/** @import { Values } from "../ui/controls.js" */
/** @import { SourceType } from "./types.js" */

/** @param {string} api @param {FollowedSource | null} source Null to add one. @param {() => unknown} then */
export function editSource(api, source, then) {
  const types = sourceTypes();
  const type = select(
    "type",
    Object.entries(types).map(([name, { title }]) => [name, title]),
    source?.type,
  );
  const [own, preview] = [h("div", { class: "form" }), h("div", { class: "stack", role: "status" })];
  function drawOwn() {
    fill(own, typeFields(types[type.value], source));
    fill(preview);
  }
  type.onchange = drawOwn;
  drawOwn();

  const route = (/** @type {Values} */ { name }) => api + path`/sources/${source?.name ?? name}`;

  /** @param {Values} values */
  async function request(values) {
    // Even a test under a taken name would use the other source's credentials.
    if (!source) await refuseIfTaken(`${api}/sources`, "sources", values.name);
    return {
      ...readFields(types[type.value].fields, values),
      type: type.value,
      metadata: source?.metadata,
      readers: isGuarded() ? readersOf(values) : source?.readers,
      credentials: credentialsOf(types[type.value], values),
    };
  }

  const test = button(t("Test and preview"), async () => {
    if (!test.form?.reportValidity()) return;
    const values = valuesOf(test.form);
    await showPreview(
      preview,
      request(values).then((body) => call("POST", `${route(values)}/preview`, body)),
    );
  });
  const fields = [
    !source && field(t("Kind"), type),
    !source &&
      field(t("Name"), input("name", { required: true, maxlength: 64 }), t("Letters, digits, - and _.")),
    own,
    isGuarded() && readersField(source?.readers),
    preview,
  ];
  /** @param {Values} values */
  async function save(values) {
    await call("PUT", route(values), await request(values));
    await then();
  }
  formDialog(
    source ? t("Edit “{name}”", { name: source.name }) : t("Add a source"),
    t("Save"),
    fields,
    save,
    test,
  );
}

/** @param {SourceType} type @param {FollowedSource | null} source */
function typeFields({ fields, credentials, hint }, source) {
  const draw = (/** @type {boolean} */ areRare) =>
    fields
      .filter(({ isRare = false }) => isRare === areRare)
      .map((one) => drawField(one, source?.[one.name]));
  const [stored, rare] = [source?.credentials_set ?? [], draw(true)];
  return [
    ...draw(false),
    credentials.length > 0 &&
      h(
        "fieldset",
        { class: "credentials" },
        h("legend", {}, t("Credentials")),
        hint && h("small", {}, hint),
        h(
          "div",
          { class: "pair" },
          credentials.map((one) => drawField(one)),
        ),
        h(
          "small",
          {},
          t(
            stored.length
              ? "Leave all of them empty to keep those that are stored. Another server needs them again."
              : "They are stored encrypted, and never shown again.",
          ),
        ),
        stored.length > 0 && checkbox("forget", t("Forget the stored credentials")),
      ),
    rare.length > 0 &&
      h(
        "details",
        { class: "folded" },
        h("summary", {}, t("More options")),
        h("div", { class: "form" }, rare),
      ),
  ];
}

/** Undefined keeps the stored ones. @param {SourceType} type @param {Values} values */
function credentialsOf({ credentials }, values) {
  const typed = readFields(credentials, values);
  if (Object.keys(typed).length) return typed.headers ?? typed;
  return values.forget ? {} : undefined;
}
