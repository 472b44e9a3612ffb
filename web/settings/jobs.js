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
 * @property {(job: Job & {isNewest: boolean}) => {summary: string, details?: Child[], hasFailures?: boolean}} describe
 * @property {() => unknown} [onEnd] Runs when a job has ended, whoever started it.
 */

const STATUSES = /** @type {const} */ ({
  queued: ["plain", "Queued"],
  running: ["plain", "Running"],
  succeeded: ["good", "Done"],
  partly: ["warning", "Done, with failures"],
  failed: ["bad", "Failed"],
  cancelled: ["plain", "Cancelled"],
});
const SMALL = { class: "button small" };

/** @param {import("../app/routes.js").Context} context @param {Kind} kind */
export async function jobHistory({ api, signal }, { name, describe, onEnd }) {
  const list = rows();
  const element = card(t("Recent runs"), "", list);
  /** @type {string | undefined} */
  let ended;

  /** @param {object} request @param {string} [route] */
  async function start(request, route = name) {
    await call("POST", `${api}/${route}`, request);
    await refresh();
  }

  const draw = steadyRows(list, (/** @type {Job & {isNewest: boolean}} */ job) => {
    const { summary, details = [], hasFailures } = describe(job);
    const [tone, words] = STATUSES[job.status === "succeeded" && hasFailures ? "partly" : job.status];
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
    const jobs = await recentJobs(api, name, signal);
    draw(jobs.map((job, at) => ({ ...job, isNewest: at === 0 })));
    element.hidden = !jobs.length;
    const [before, lastEnded] = [ended, jobs.find((job) => !isUnderWay(job))?.id ?? ""];
    if (before !== undefined && before !== lastEnded) await onEnd?.();
    ended = lastEnded;
    return jobs.some(isUnderWay);
  }, signal);
  return { element, start };
}

/**
 * The newest job, and the last ten that did something: quiet runs of a schedule would push those out.
 * @param {string} api @param {string} kind @param {AbortSignal} signal @returns {Promise<Job[]>}
 */
async function recentJobs(api, kind, signal) {
  /** @param {Parameters<typeof query>[0]} wanted @returns {Promise<Job[]>} */
  const list = async (wanted) => (await get(`${api}/jobs${query({ kind, ...wanted })}`, signal)).jobs;
  const eventful = await list({ limit: 10, quiet: "false" });
  const newest = await list({ limit: 1 });
  return [...newest, ...eventful.filter(({ id }) => id !== newest.at(0)?.id)];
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
