import { svg } from "./dom.js";

const OUTLINES = {
  chat: "M5 5h14a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2h-7l-5 4v-4H5a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2z",
  documents: "M7 3h7l5 5v11a2 2 0 0 1-2 2H7a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2zM14 3v5h5M9 13h6M9 17h4",
  search: "M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.5 15.5L20 20",
  evaluation: "M4 20h16M7 16v-4M12 16V5M17 16V9",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M13 7a2 2 0 1 0 4 0a2 2 0 1 0-4 0M7 17a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
  insights: "M9 18h6M10 21h4M8.5 14.5a6 6 0 1 1 7 0L15 18H9z",
  user: "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4.5 20a7.5 6 0 0 1 15 0",
  up: "M8 11v9H4v-9zM8 11l4-7a2 2 0 0 1 2 2v4h4a2 2 0 0 1 2 2.4l-1.2 6A2 2 0 0 1 16.8 20H8",
  down: "M8 13V4H4v9zM8 13l4 7a2 2 0 0 0 2-2v-4h4a2 2 0 0 0 2-2.4l-1.2-6A2 2 0 0 0 16.8 4H8",
  folder: "M3 7a2 2 0 0 1 2-2h4l2 3h8a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2z",
  attach: "M17 8v8a5 5 0 0 1-10 0V7a3.5 3.5 0 0 1 7 0v9a2 2 0 0 1-4 0V8",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  add: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  check: "M5 12.5l4.5 4.5L19 7.5",
  back: "M14 6l-6 6l6 6",
  send: "M12 19V5M6 11l6-6l6 6",
  stop: "M7 7h10v10H7z",
  upload: "M12 15V4M8 8l4-4l4 4M4 15v3a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-3",
  remove: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  history: "M4 6h16M4 12h16M4 18h10",
  theme: "M4 12a8 8 0 1 0 16 0a8 8 0 1 0-16 0M12 4v16M12 9l5-3M12 14l7.5-4.5M12 19l7.5-4.5",
  leave: "M10 4H5v16h5M15 8l4 4l-4 4M19 12H9",
};

/** @typedef {keyof typeof OUTLINES} Icon */

/** @param {Icon} name */
export const icon = (name) =>
  svg(
    "svg",
    { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: OUTLINES[name] }),
  );
