// A base's syncs or re-indexes, kept current.

import { call, get, path, query } from "../api/client.js";
import { date, dotted, duration } from "../text/format.js";
import { t } from "../text/language.js";
import { button } from "../ui/controls.js";
import { steadyRows } from "../ui/dom.js";
import { badge, faultNotice, progress } from "../ui/feedback.js";
import { poll } from "../ui/poll.js";
import { card, row, rows } from "../ui/sections.js";

/** @import { Child } from "../ui/dom.js" */
/**
 * @typedef {object} Kind
 * @property {"sync" | "reindex"} name It is also the route that starts one.
 * @property {(job: Job) => {summary: string, details?: Child[]}} describe
 * @property {() => unknown} [onEnd] Runs when a job that was seen under way has ended.
 */

const STATUSES = /** @type {const} */ ({
  queued: ["plain", "Queued"],
  running: ["plain", "Running"],
  succeeded: ["good", "Done"],
  failed: ["bad", "Failed"],
  cancelled: ["plain", "Cancelled"],
});
const SMALL = { class: "button small" };

/** @param {import("../app/routes.js").Context} context @param {Kind} kind */
export async function jobHistory({ api, signal }, { name, describe, onEnd }) {
  const list = rows();
  const element = card(t("Recent runs"), "", list);
  let wasBusy = false;

  /** @param {object} request @param {string} [route] */
  async function start(request, route = name) {
    await call("POST", `${api}/${route}`, request);
    wasBusy = true;
    await refresh();
  }

  const draw = steadyRows(list, (/** @type {Job & {isNewest: boolean}} */ job) => {
    const [[tone, words], { summary, details = [] }] = [STATUSES[job.status], describe(job)];
    const cancel = () => call("POST", path`jobs/${job.id}/cancel`).then(refresh);
    const force =
      job.isNewest &&
      job.error?.code === "needs_force" &&
      button(t("Run with force"), () => start({ ...job.request, force: true }), SMALL);
    return row(
      date(job.created_at),
      summary,
      [isUnderWay(job) && button(t("Cancel"), cancel, SMALL), badge(tone, t(words))],
      jobProgress(job),
      job.error && faultNotice(job.error, "bad", force),
      details,
    );
  });

  const refresh = await poll(async () => {
    /** @type {{jobs: Job[]}} */
    const { jobs } = await get(`${api}/jobs${query({ kind: name, limit: 10 })}`, signal);
    draw(jobs.map((job, at) => ({ ...job, isNewest: at === 0 })));
    element.hidden = !jobs.length;
    const isBusy = jobs.some(isUnderWay);
    if (wasBusy && !isBusy) await onEnd?.();
    return (wasBusy = isBusy);
  }, signal);
  return { element, start };
}

/** @param {Job} job */
const isUnderWay = ({ status }) => status === "queued" || status === "running";

/** @param {Job} job */
function jobProgress(job) {
  if (!isUnderWay(job)) return null;
  if (!job.progress?.total) return progress(t("Working…"));
  const { done, total, seconds_left } = job.progress;
  return progress(
    dotted(
      t("{done} of {total}", { done, total }),
      seconds_left ? t("about {time} left", { time: duration(seconds_left * 1000) }) : "",
    ),
    done / total,
  );
}
