import { postWithProgress, query, recode } from "../api/client.js";
import { saveRoute } from "../api/save.js";
import { go, link } from "../app/routes.js";
import { counted, t } from "../text/language.js";
import { button, checkbox, field, form, input, mainButton } from "../ui/controls.js";
import { confirmThen } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { notice, progress } from "../ui/feedback.js";
import { actions, card } from "../ui/sections.js";

/** @param {import("../app/routes.js").Context} context */
export async function backupSettings({ base }) {
  /** @param {string} [name] */
  const save = (name) =>
    saveRoute(
      `backup${query({ base: name })}`,
      `${name ?? "lorebase"}-${new Date().toISOString().slice(0, 10)}.backup`,
    );
  return [
    card(
      t("Back up"),
      t("The file holds every document, and is not encrypted. Keep it safe."),
      actions(
        mainButton(t("Back up everything"), save),
        button(t("Back up “{name}”", { name: base.name }), () => save(base.name)),
      ),
    ),
    restoreCard(),
  ];
}

function restoreCard() {
  const [chooser, outcome] = [
    input("", { type: "file", required: true }),
    h("div", { class: "stack", role: "status" }),
  ];

  /** @param {Record<string, string>} options */
  async function restore(options) {
    const [file] = chooser.files ?? [];
    const show = (/** @type {number} */ share) =>
      fill(outcome, progress(t("Restoring…"), share < 1 ? share : undefined));
    try {
      fill(
        outcome,
        report(
          await postWithProgress(`restore${query(options)}`, file, show).catch(
            recode({ 409: "bases_exist" }),
          ),
        ),
      );
    } catch (error) {
      fill(outcome);
      throw error;
    }
  }

  const fields = [
    field(t("Backup file"), chooser),
    field(
      t("Under another name"),
      input("as"),
      t("For a backup of one base, so that it can stand beside its original."),
    ),
    checkbox("replace", t("Replace bases of the same names")),
  ];
  const submit = (/** @type {import("../ui/controls.js").Values} */ { as, replace }) =>
    replace
      ? confirmThen(
          t("Replace bases of the same names?"),
          t("All that they gained since the backup goes for good."),
          t("Replace"),
          () => restore({ as, replace: "true" }),
        )
      : restore({ as });
  return card(t("Restore"), "", form(t("Restore"), submit, fields), outcome);
}

/** @param {Api.Restored} restored */
const report = ({ bases, warnings }) => [
  ...bases.map(({ name, documents }) =>
    notice(
      "good",
      t("“{name}” was restored.", { name }),
      counted(documents, "1 document", "{n} documents"),
      button(t("Open"), () => go(link(name)), { class: "button small" }),
    ),
  ),
  ...warnings.map((warning) => notice("warning", t("Not everything could be restored."), warning)),
];
