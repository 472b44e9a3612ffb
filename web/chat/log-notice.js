import { counted } from "../text/language.js";
import { h } from "../ui/dom.js";

/** Tells whoever asks that questions are kept. @param {number} days 0 if they are not. */
export const logNotice = (days) =>
  days > 0 &&
  h(
    "p",
    { class: "log-notice" },
    counted(
      days,
      "Questions and answers are kept for 1 day, and administrators can read them.",
      "Questions and answers are kept for {n} days, and administrators can read them.",
    ),
  );
