import { t } from "../text/language.js";
import { button } from "./controls.js";
import { fill, h } from "./dom.js";
import { errorNotice } from "./feedback.js";

const BUSY_MS = 1_000;
const IDLE_MS = 10_000;

/** Says why a view is no longer kept current. While it does, the view shows no status. */
export const staleness = h("div", { class: "staleness", role: "alert" });

/**
 * Runs `refresh` now, and again until `signal` aborts: often while it returns true, else seldom, and when the user
 * comes back to the window. A failure of the first run is the caller's.
 * @param {() => Promise<boolean>} refresh @param {AbortSignal} signal
 * @returns {Promise<() => Promise<void>>} Refreshes soon. Runs never overlap, and at most one waits.
 */
export async function poll(refresh, signal) {
  let [timer, last, isWaiting] = [0, Promise.resolve(), false];

  /** @param {boolean} isBusy */
  function schedule(isBusy) {
    clearTimeout(timer);
    if (signal.aborted) return;
    const ms = isBusy ? BUSY_MS : IDLE_MS;
    timer = setTimeout(() => (document.hidden ? schedule(true) : again()), ms);
  }

  async function run() {
    isWaiting = false;
    if (signal.aborted) return;
    try {
      schedule(await refresh());
      fill(staleness);
    } catch (error) {
      if (signal.aborted) return;
      fill(staleness, errorNotice(error, button(t("Try again"), again, { class: "button small" })));
      schedule(false);
    }
  }

  function again() {
    if (!isWaiting) last = last.then(run);
    isWaiting = true;
    return last;
  }

  schedule(await refresh());
  addEventListener("focus", again, { signal });
  signal.addEventListener("abort", () => fill(staleness));
  return again;
}
