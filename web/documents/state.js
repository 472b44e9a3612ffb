// How a document's status, progress, failure and warnings are shown, and what can be done about them.

import { call, get, path, query } from "../api/client.js";
import { may } from "../app/caller.js";
import { documentRoute, fetchFile } from "../passages/files.js";
import { date, dotted, size } from "../text/format.js";
import { counted, t } from "../text/language.js";
import { button, field, input } from "../ui/controls.js";
import { confirmThen, formDialog } from "../ui/dialog.js";
import { badge, faultNotice, notice, progress } from "../ui/feedback.js";
import { pick } from "./drops.js";
import { enqueue } from "./queue.js";

const STATUSES = /** @type {const} */ ({
  queued: ["plain", "Queued"],
  processing: ["plain", "Processing"],
  ready: ["good", "Ready"],
  failed: ["bad", "Failed"],
});
const SMALL = { class: "button small" };

/** @param {Api.Document} stored */
export function statusBadge({ status, warnings, enabled, superseded_by, keywords_only, curated }) {
  if (curated && status === "ready") return badge("good", t("Curated answer"));
  if (keywords_only && enabled && status !== "failed") return badge("good", t("Searchable by keywords"));
  if (status === "ready" && !enabled) return badge("plain", t("Switched off"));
  if (status === "ready" && superseded_by) return badge("plain", t("Superseded"));
  const [tone, words] = STATUSES[status];
  return status === "ready" && warnings.length ? badge("warning", t("Partly read")) : badge(tone, t(words));
}

/** @param {Api.Document} stored */
export const facts = (stored) =>
  dotted(
    stored.id !== stored.title && !stored.curated && stored.id,
    size(stored.size),
    stored.chunks > 0 && counted(stored.chunks, "1 chunk", "{n} chunks"),
    date(stored.updated_at),
  );

/** @param {Api.Document} stored */
export function readingProgress({ status, progress: steps }) {
  if (status !== "processing" || !steps?.total) return null;
  const { step, done, total } = steps;
  return progress(
    t(step === "reading" ? "Reading page {done} of {total}" : "Indexing chunk {done} of {total}", {
      done,
      total,
    }),
    done / total,
  );
}

/** @param {string} base @param {Api.Document} stored @param {() => unknown} refresh */
export function faults(base, stored, refresh) {
  const { id, version, file_name, error, warnings, answering_version } = stored;
  /** @param {string} [password] */
  const readAgain = async (password) =>
    enqueue([
      { base, name: file_name ?? id, file: await fetchFile(base, id, version), replaces: id, password },
    ]);
  const unlock = () =>
    formDialog(
      stored.title,
      t("Unlock"),
      [
        field(
          t("Password"),
          input("password", { type: "password", required: true }),
          t("It is used once, and not stored."),
        ),
      ],
      ({ password }) => readAgain(password),
    );
  /** @param {Api.DocumentError} fault */
  const remedy = (fault) => {
    if (!may("write")) return null;
    if (fault.code === "needs_password") return button(t("Enter password"), unlock, SMALL);
    if (["empty", "unreadable", "unsupported_format", "damaged_characters"].includes(fault.code))
      return replaceButton(base, id, SMALL);
    if (fault === error)
      return button(t("Retry"), () => call("POST", `${documentRoute(base, id)}/retry`).then(refresh), SMALL);
    return (
      !["mislabelled", "figures_skipped", "garbled_text", "garbled_table"].includes(fault.code) &&
      button(t("Retry"), () => readAgain(), SMALL)
    );
  };
  return [
    error && faultNotice(error, "bad", remedy(error)),
    error && answering_version
      ? notice("plain", t("The earlier version of this document still answers."))
      : null,
    ...warnings.map((warning) => faultNotice(warning, "warning", remedy(warning))),
  ];
}

/** @param {string} base @param {string} id @param {import("../ui/dom.js").Attributes} [attributes] */
export const replaceButton = (base, id, attributes) =>
  button(
    t("Replace"),
    () => pick({}, (files) => enqueue(files.map((picked) => ({ base, replaces: id, ...picked })))),
    attributes,
  );

/** @param {string} base @param {Api.Document} stored @param {() => unknown} then */
export async function askToDelete(base, { id, title }, then) {
  /** @type {Api.DocumentPage} */
  const { documents } = await get(path`bases/${base}/documents` + query({ folder: `${id}/` }));
  confirmThen(
    t("Delete “{name}”?", { name: title }),
    t(
      documents.some(({ archive }) => archive)
        ? "This is an archive. All documents that were unpacked from it go for good too, with the stored answers that drew on them."
        : "Its text goes for good, with the stored answers that drew on it.",
    ),
    t("Delete"),
    () => call("DELETE", documentRoute(base, id)).then(then),
  );
}
