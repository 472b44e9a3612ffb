const BUSY_MS = 1_000;
const IDLE_MS = 10_000;

/**
 * Runs `refresh` now, and again until `signal` aborts: often while it returns true, else seldom. A failure of the
 * first run is the caller's; later ones are only tried again.
 * @param {() => Promise<boolean>} refresh @param {AbortSignal} signal
 * @returns {Promise<() => Promise<void>>} Refreshes soon. Runs never overlap, and at most one waits.
 */
export async function poll(refresh, signal) {
  let [timer, last, isWaiting] = [0, Promise.resolve(), false];

  /** @param {boolean} isBusy */
  function schedule(isBusy) {
    clearTimeout(timer);
    if (signal.aborted) return;
    timer = setTimeout(() => (document.hidden ? schedule(true) : again()), isBusy ? BUSY_MS : IDLE_MS);
  }

  async function run() {
    isWaiting = false;
    if (!signal.aborted) schedule(await refresh().catch(() => false));
  }

  function again() {
    if (!isWaiting) last = last.then(run);
    isWaiting = true;
    return last;
  }

  schedule(await refresh());
  return again;
}
