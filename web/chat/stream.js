// An answer as it arrives.

import { Problem, send } from "../api/client.js";
import { events } from "../api/events.js";
import { counted, t } from "../text/language.js";
import { fill, h } from "../ui/dom.js";
import { waiting } from "../ui/feedback.js";
import { citedText } from "./cited.js";
import { toolCall } from "./tool-call.js";

/** After this long with no sources, the models are probably being fetched. */
const SLOW_MS = 8_000;

/**
 * Asks, and draws what comes into `reply`. If this fails or is stopped, the text so far stays there.
 * @param {string} route @param {object} request @param {HTMLElement} reply @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
export async function streamAnswer(route, request, reply, signal) {
  const [calls, prose, status] = [
    h("div", { class: "calls" }),
    h("div", { class: "prose" }),
    waiting(t("Searching the documents…")),
  ];
  fill(reply, calls, prose, status);
  const slow = setTimeout(
    () => fill(status, t("Still working. The first question also has to load the models.")),
    SLOW_MS,
  );
  let [text, frame] = ["", 0];
  const draw = () =>
    fill(
      prose,
      citedText(text, [], [], () => {}),
    );
  try {
    for await (const { name, data } of events(
      await send("POST", route, { ...request, stream: true }, signal),
    )) {
      clearTimeout(slow);
      if (name === "answer") return data;
      if (name === "error") throw new Problem(data.code, data.detail);
      if (name === "sources")
        fill(status, counted(data.sources.length, "Reading 1 passage…", "Reading {n} passages…"));
      if (name === "progress") fill(status, t("Read {done} of {total} parts…", data));
      if (name === "tool") calls.append(toolCall(data));
      if (name === "text") {
        text += data.text;
        fill(status, t("Writing…"));
        cancelAnimationFrame(frame);
        frame = requestAnimationFrame(draw);
      }
    }
    throw new Problem("broken_off", "");
  } catch (error) {
    throw error instanceof Problem ? error : new Problem("broken_off", "");
  } finally {
    clearTimeout(slow);
    status.remove();
  }
}
