const BUSY_MS = 1_000;
const IDLE_MS = 10_000;

/**
 * Runs `refresh` now, and again until `signal` aborts: often while it returns true, else seldom. A failure of the
 * first run is the caller's; later ones are only tried again.
 * @param {() => Promise<boolean>} refresh @param {AbortSignal} signal
 * @returns {Promise<() => Promise<void>>} Refreshes at once. Runs never overlap, so the last one to draw is the newest.
 */
export async function poll(refresh, signal) {
  let [timer, last] = [0, Promise.resolve()];
  const schedule = (/** @type {boolean} */ isBusy) => {
    clearTimeout(timer);
    if (!signal.aborted)
      timer = setTimeout(() => (document.hidden ? schedule(true) : again()), isBusy ? BUSY_MS : IDLE_MS);
  };
  const again = () =>
    (last = last.then(async () => schedule(!signal.aborted && (await refresh().catch(() => false)))));
  schedule(await refresh());
  return again;
}
