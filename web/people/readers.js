// Who may read a document.

import { get } from "../api/client.js";
import { may } from "../app/caller.js";
import { t } from "../text/language.js";
import { field, itemsOf, linesInput, select, smallButton } from "../ui/controls.js";
import { formDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { badge } from "../ui/feedback.js";
import { actions } from "../ui/sections.js";

/** @import { Values } from "../ui/controls.js" */
/** @typedef {string[] | null | undefined} Readers Without a list, every member of the base. */

const KINDS = /** @type {const} */ ([
  ["group", "Groups", "Group {name}"],
  ["user", "Users", "User {name}"],
  ["key", "Keys", "Key {name}"],
]);
const GROUPS_OFFERED = 30;

/** @param {string} principal Such as `group:hr`. */
export function principalName(principal) {
  if (principal === "administrator") return t("Administrator");
  const [kind, , words] = KINDS.find(([kind]) => principal.startsWith(`${kind}:`)) ?? [];
  return kind && words ? t(words, { name: principal.slice(kind.length + 1) }) : principal;
}

/** @param {Readers} readers */
export function readersName(readers) {
  if (!readers) return t("Every member of this base");
  return readers.length ? readers.map(principalName).join(", ") : t("Only administrators");
}

/** @param {Readers} readers */
export const readersBadge = (readers) =>
  readers && Object.assign(badge("plain", t("Restricted")), { title: readersName(readers) });

/** Only an administrator may list them. */
export const knownGroups = async () =>
  may("admin") ? /** @type {Api.GroupList} */ (await get("groups")).groups.map(({ name }) => name) : [];

/** Fields that `readersOf` reads. @param {Readers} readers */
export function readersField(readers) {
  const lists = KINDS.map(([kind]) => {
    const own = (readers ?? []).filter((reader) => reader.startsWith(`${kind}:`));
    return linesInput(
      `${kind} readers`,
      own.map((reader) => reader.slice(kind.length + 1)),
      { rows: 2 },
    );
  });
  const offers = actions();
  const offer = (/** @type {string} */ name) =>
    smallButton(name, () => (lists[0].value = [...new Set([...itemsOf(lists[0].value), name])].join("\n")));
  // The names can be typed without these.
  knownGroups().then(
    (names) => fill(offers, names.slice(0, GROUPS_OFFERED).map(offer)),
    () => {},
  );
  const named = h(
    "div",
    { class: "stack", hidden: !readers },
    h(
      "div",
      { class: "triple" },
      KINDS.map(([, words], at) => field(t(words), lists[at])),
    ),
    offers,
    h("small", {}, t("One name on each line. Only administrators need not be named, so name yourself too.")),
  );
  const choice = select(
    "readers",
    [
      ["all", readersName(null)],
      ["named", t("Only those named")],
    ],
    readers ? "named" : "all",
  );
  choice.onchange = () => (named.hidden = choice.value === "all");
  return h("div", { class: "stack" }, field(t("Readers"), choice), named);
}

/** @param {Values} values */
export const readersOf = (values) =>
  values.readers === "named"
    ? KINDS.flatMap(([kind]) => itemsOf(values[`${kind} readers`]).map((name) => `${kind}:${name}`))
    : null;

/** @param {string} title @param {Readers} readers @param {(readers: string[] | null) => unknown} save */
export const editReaders = (title, readers, save) =>
  formDialog(title, t("Save"), [readersField(readers)], (values) => save(readersOf(values)));
