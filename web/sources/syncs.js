// The history of a base's syncs.

import { adviceOn } from "../text/advice.js";
import { plainCause } from "../text/causes.js";
import { plainMistake } from "../text/mistakes.js";
import { dotted } from "../text/format.js";
import { counted, t } from "../text/language.js";
import { smallButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { faultNotice, notice } from "../ui/feedback.js";
import { jobHistory } from "../settings/jobs.js";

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
export async function syncHistory(context, onEnd) {
  const restoreDeleted = () => history.start({ restore_deleted: true });
  const history = await jobHistory(context, {
    name: "sync",
    describe: (job) => describe(job, restoreDeleted),
    onEnd,
  });
  return history;
}

/** Why an item was not taken, on one line. @param {Api.DocumentError} reason */
export const reasonOf = ({ code, message }) =>
  plainMistake(message) || plainCause(message) || adviceOn(code) || message;

/** @param {Job & {isNewest: boolean}} job @param {() => unknown} restoreDeleted */
function describe({ result, isNewest }, restoreDeleted) {
  /** @type {{documents?: Synced[], failed_sources?: (Api.DocumentError & {name: string})[]}} */
  const { documents = [], failed_sources = [] } = result ?? {};
  const line = (/** @type {Synced} */ { id, outcome, reason }) =>
    h("li", {}, dotted(t(OUTCOMES[outcome]), id, reason && reasonOf(reason)));
  return {
    hasFailures: result?.failed > 0 || failed_sources.length > 0,
    summary: dotted(
      ...Object.entries(OUTCOMES).map(
        ([outcome, words]) => result?.[outcome] && `${t(words)} ${result[outcome]}`,
      ),
    ),
    details: [
      ...failed_sources.map((fault) =>
        h("div", {}, h("small", {}, fault.name), faultNotice(fault, "warning")),
      ),
      result?.closed > 0 &&
        notice(
          "warning",
          counted(
            result?.closed,
            "1 document is closed to all but administrators: its rights at the source map to nobody here.",
            "{n} documents are closed to all but administrators: their rights at the source map to nobody here.",
          ),
        ),
      isNewest &&
        documents.some(({ reason }) => reason?.code === "deleted") &&
        notice(
          "plain",
          t("Documents that were deleted here stay out, though their source still has them."),
          "",
          smallButton(t("Bring them back"), restoreDeleted),
        ),
      documents.length > 0 &&
        h("details", {}, h("summary", {}, t("Documents")), h("ul", { class: "hint" }, documents.map(line))),
    ],
  };
}
