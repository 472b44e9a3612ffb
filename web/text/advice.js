// What a user of the page can do about an error. The service's own message, in English, gives the particulars.

import { isAdministrator, may } from "../app/caller.js";
import { t } from "./language.js";

/** @typedef {Record<string, import("./language.js").Words | undefined>} Advice By the error's code. */

/** @type {Advice} */
const ADVICE = {
  unreachable: "Lorebase cannot be reached. Check that it is running, then try again.",
  broken_off: "The answer broke off. Try again.",
  unauthorized: "This key is not accepted.",
  forbidden: "You have no right to do this. Ask an administrator.",
  wrong_password: "The name or the password is wrong.",
  wrong_old_password: "The present password is wrong.",
  passwords_differ: "The two new passwords differ.",
  too_many_tries: "Too many tries. Wait a while, then sign in again.",
  wrong_state: "This sign-in has expired, or began in another browser. Sign in again.",
  provider_refused: "The sign-in provider refused. Sign in again.",
  invalid_token:
    "The provider's proof of who you are was not valid. Sign in again, or tell your administrator.",
  account_disabled: "Your account is disabled. Ask an administrator.",
  provider_unavailable: "The sign-in provider cannot be reached. Try again later.",
  name_taken: "This name is taken. Choose another.",
  rate_limited: "Too many requests at once. Wait a moment, then try again.",
  question_too_long: "This question is too long. It is back in the box, so that you can shorten it.",
  unreadable_document: "This file cannot be read. It may be damaged or encrypted.",
  invalid_backup: "This file is no backup, or it is damaged or from a newer release.",
  bases_exist: "A base of this backup is already here. Give it another name, or choose to replace it.",
  base_not_found: "This base has been deleted.",
  deleted: "Its document was deleted here, so it stays out.",
  internal: "Something went wrong in Lorebase. Try again, or tell your administrator.",
  catalog_unavailable: "The database cannot be reached. Try again in a moment.",
  index_unavailable: "The search index cannot be reached. Try again in a moment.",
  garbled_text: "Some text is in a font that cannot be read, and was left out.",
  garbled_table: "A part of a scanned table could not be read. Check it against the original.",
  figures_skipped: "This file has more figures than are kept.",
  invalid_request: "Something in this request is not valid.",
  invalid_id: "This name cannot be used. Rename the file.",
  invalid_metadata: "This metadata cannot be stored. Shorten or simplify it.",
  invalid_filter: "This filter is not valid.",
  empty_query: "Type what to look for.",
  limit_exceeded: "This is over a limit. Try fewer or shorter ones.",
  unknown_profile: "The service's settings lack the search models that this needs.",
  user_exists: "This name is taken, or was a deleted user's. Choose another.",
  wrong_replica: "This server only reads documents in. Open another for questions.",
  request_timeout: "The connection stalled. Try again.",
  base_exists: "A base with this name exists. Choose another name.",
  document_exists: "A different file with this name is already here.",
  document_not_found: "This document has been deleted, or you may no longer read it.",
  conversation_not_found: "This conversation is gone. Start a new one.",
  in_use: "This is still in use.",
  job_under_way: "Such a job is under way. Wait for it, or cancel it.",
  needs_force: "This was stopped as a precaution. If it is what you want, run it again with force.",
  source_not_allowed: "This source is not allowed. The service's administrator can allow it.",
  source_unavailable: "A source could not be read, so nothing of it was deleted.",
  source_denied: "The source did not accept the credentials. Edit the source, and enter ones that are valid.",
  overloaded: "Lorebase is busy. Try again in a moment.",
  storage_full: "The disk is full. Free some space, then try again.",
  model_unavailable: "A model is not available. Check the network and the model's settings, then try again.",
  model_changed: "The embedding model has changed. Re-index the base in the settings.",
  crashed: "Lorebase stopped several times while it worked on this. Give it more memory, then try again.",
  catalog_damaged: "The stored data is damaged. Ask the administrator to restore a backup.",
  too_large: "This is too large. Split it, or raise the limit in the service's settings.",
  empty: "This file holds no text.",
  unreadable: "This file is damaged, or a part of it is. Save it again, and replace it.",
  unsupported_format: "This kind of file cannot be read. Save it as PDF, Word or text.",
  needs_password: "This file is encrypted. Enter its password, or replace it with an unlocked copy.",
  needs_ocr: "Scanned pages were not read, because the server has no text recognition (OCR).",
  needs_transcription: "Recordings need a transcription model. Set one up, then retry.",
  mislabelled: "The file's name does not match its content, so it was read as text.",
  damaged_characters: "Some characters could not be read. Save the file as UTF-8, and replace it.",
};

const GONE = /^(?!route).*_not_found$/;

/** For those who cannot reach the remedy. @type {Advice} */
const WITHOUT_REMEDY = {
  model_changed: "The search model has changed, and the base must be re-indexed. Tell your administrator.",
  model_unavailable: "A model is not available. Try again later, or tell your administrator.",
  storage_full: "The server's disk is full. Tell your administrator.",
  too_large: "This is too large. Split it into smaller files.",
  needs_transcription: "The server is not set up to read recordings. Tell your administrator.",
};

/** @param {string} code */
export function adviceOn(code) {
  const hasRemedy = code === "model_changed" ? may("admin") : isAdministrator();
  const words = (!hasRemedy && WITHOUT_REMEDY[code]) || ADVICE[code];
  if (words) return t(words);
  return GONE.test(code) ? t("This has been deleted in the meantime.") : undefined;
}
