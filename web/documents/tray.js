// The uploads under way, and those that the service refused.

import { hasCode } from "../api/client.js";
import { currentRoute, link } from "../app/routes.js";
import { counted, t } from "../text/language.js";
import { iconButton, smallButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { errorNotice, progress, toastFailure } from "../ui/feedback.js";
import { row, rows } from "../ui/sections.js";
import { discard, enqueue, uploadEvents, uploads } from "./queue.js";

/** @import { Upload } from "./queue.js" */

const REFUSALS_SHOWN = 5;

/** @param {string} base @param {AbortSignal} signal */
export function tray(base, signal) {
  const own = (/** @type {Set<Upload>} */ all) => [...all].filter((upload) => upload.base === base);
  const [bars, count, refusals] = [h("div"), h("span"), h("div")];
  const queued = h(
    "div",
    { class: "actions" },
    count,
    smallButton(t("Cancel"), () => discard(own(uploads.waiting))),
  );
  const element = h("div", { class: "card tray" }, bars, queued, refusals);
  /** @type {Upload[]} */
  let drawn = [];

  function draw() {
    const [waiting, sending, refused] = [uploads.waiting, uploads.sending, uploads.refused].map(own);
    element.hidden = !waiting.length && !sending.length && !refused.length;
    queued.hidden = !waiting.length;
    fill(
      bars,
      sending.map(({ name, share }) => progress(t("Uploading {name}", { name }), share ?? 0)),
    );
    fill(count, counted(waiting.length, "1 more file is waiting.", "{n} more files are waiting."));
    // Drawing these with each step of progress would take their buttons away from under a click.
    if (refused.length !== drawn.length || refused.at(-1) !== drawn.at(-1))
      fill(refusals, refusalList(refused));
    drawn = refused;
  }

  let frame = 0;
  const drawSoon = () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(draw);
  };
  uploadEvents.addEventListener("change", drawSoon, { signal });
  draw();
  return element;
}

/** Tells of a refusal whose tray is out of sight. */
export function announceRefusals() {
  uploadEvents.addEventListener("refused", (event) => {
    const { base, name } = /** @type {CustomEvent<Upload>} */ (event).detail;
    const route = currentRoute();
    if (route.base === base && route.view === "documents") return;
    const why = h("a", { class: "button small", href: link(base, "documents") }, t("See why"));
    toastFailure(t("“{name}” was not added.", { name }), why);
  });
}

/** @param {Upload[]} refused */
function refusalList(refused) {
  const line = (/** @type {Upload} */ upload) =>
    row(
      upload.name,
      "",
      [iconButton("close", t("Dismiss"), () => discard([upload]))],
      errorNotice(
        upload.error,
        smallButton(t(isTaken(upload) ? "Replace it" : "Try again"), () => sendAgain([upload])),
      ),
    );
  const [taken, others] = [refused.filter(isTaken), refused.filter((upload) => !isTaken(upload))];
  return [
    refused.length > 1 &&
      h(
        "div",
        { class: "actions" },
        h("span", {}, t("{n} files were not added.", { n: refused.length })),
        taken.length > 0 && smallButton(t("Replace those already here"), () => sendAgain(taken)),
        others.length > 0 && smallButton(t("Try all again"), () => sendAgain(others)),
        smallButton(t("Dismiss all"), () => discard(refused)),
      ),
    refused.length > 0 && rows(refused.slice(0, REFUSALS_SHOWN).map(line)),
  ];
}

/** @param {Upload} upload */
const isTaken = ({ error }) => hasCode(error, "document_exists");

/** @param {Upload[]} refused */
function sendAgain(refused) {
  refused.filter(isTaken).forEach((upload) => (upload.replaces = upload.name));
  enqueue(refused);
}
