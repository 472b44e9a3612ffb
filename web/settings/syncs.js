// The history of a base's syncs.

import { dotted } from "../text/format.js";
import { t } from "../text/language.js";
import { h } from "../ui/dom.js";
import { faultNotice } from "../ui/feedback.js";
import { jobHistory } from "./jobs.js";

const OUTCOMES = /** @type {const} */ ({
  added: "Added",
  changed: "Changed",
  removed: "Removed",
  unchanged: "Unchanged",
  skipped: "Skipped",
  failed: "Failed",
});

/** @typedef {{id: string, outcome: keyof typeof OUTCOMES, reason: Api.DocumentError | null}} Synced */

/** @param {import("../app/routes.js").Context} context @param {() => unknown} onEnd */
export const syncHistory = (context, onEnd) => jobHistory(context, { name: "sync", describe, onEnd });

/** @param {Job} job */
function describe({ result }) {
  /** @type {{documents?: Synced[], failed_sources?: (Api.DocumentError & {name: string})[]}} */
  const { documents = [], failed_sources = [] } = result ?? {};
  const line = (/** @type {Synced} */ { id, outcome, reason }) =>
    h("li", {}, dotted(t(OUTCOMES[outcome]), id, reason?.message));
  return {
    summary: dotted(
      ...Object.entries(OUTCOMES).map(
        ([outcome, words]) => result?.[outcome] && `${t(words)} ${result[outcome]}`,
      ),
    ),
    details: [
      ...failed_sources.map(({ name, code, message }) =>
        faultNotice({ code, message: dotted(`“${name}”`, message) }, "warning"),
      ),
      documents.length > 0 &&
        h("details", {}, h("summary", {}, t("Documents")), h("ul", { class: "hint" }, documents.map(line))),
    ],
  };
}
