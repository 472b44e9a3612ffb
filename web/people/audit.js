// Who did what, and when.

import { saveRoute } from "../api/save.js";
import { date, dotted } from "../text/format.js";
import { t } from "../text/language.js";
import { button, field, form, input, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { technicalDetails } from "../ui/feedback.js";
import { pagedRows } from "../ui/paged.js";
import { card, row } from "../ui/sections.js";
import { principalName } from "./readers.js";

/** @type {Record<Api.AuditAction, import("../text/language.js").Words>} */
const ACTIONS = {
  sign_in: "Signed in",
  failed_sign_in: "Failed to sign in",
  sign_out: "Signed out",
  change_password: "Changed a password",
  create_user: "Added a user",
  edit_user: "Changed a user",
  delete_user: "Deleted a user",
  create_key: "Made a key",
  revoke_key: "Revoked a key",
  put_member: "Set a member's rights",
  delete_member: "Removed a member",
  create_base: "Made a base",
  edit_base: "Changed a base",
  delete_base: "Deleted a base",
  reindex: "Started a re-index",
  roll_back: "Rolled back",
  put_chat_model: "Saved a chat model",
  delete_chat_model: "Deleted a chat model",
  put_source: "Saved a source",
  delete_source: "Deleted a source",
  put_schedule: "Set the schedule",
  delete_schedule: "Turned the schedule off",
  sync: "Started a sync",
  upload: "Uploaded",
  edit_document: "Changed a document",
  delete_document: "Deleted a document",
  delete_documents: "Deleted documents by a filter",
  download: "Downloaded",
  export: "Exported",
  backup: "Made a backup",
  restore: "Restored a backup",
  curate: "Saved a curated answer",
  correct: "Corrected a chunk",
  undo_correction: "Removed a correction",
  delete_asked: "Deleted a logged question",
};

export async function auditSettings() {
  const { parts, refresh } = pagedRows("audit", "entries", entryRow, t("No entry matches."));
  const choices = [["", t("All")], ...Object.entries(ACTIONS).map(([action, words]) => [action, t(words)])];
  const fields = h(
    "div",
    { class: "pair" },
    field(t("Action"), select("action", choices)),
    field(t("By"), input("by", { placeholder: "user:clerk" })),
    field(t("Knowledge base"), input("base")),
  );
  const save = button(t("Export all as CSV"), () => saveRoute("audit/export", "audit.csv"));
  await refresh();
  return card(
    t("Audit log"),
    t("Sign-ins, changes of rights and settings, uploads, deletes, downloads and exports."),
    form(t("Filter"), refresh, [fields], save),
    parts,
  );
}

/** @param {Api.AuditEntry} entry */
const entryRow = ({ at, by, address, action, base, target, detail }) =>
  row(
    dotted(t(ACTIONS[action]), target),
    dotted(date(at), principalName(by), address, base),
    [],
    Object.keys(detail ?? {}).length > 0 && technicalDetails(h("code", {}, JSON.stringify(detail))),
  );
