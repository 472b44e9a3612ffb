import { chatView } from "../chat/view.js";
import { documentView } from "../documents/detail.js";
import { documentsView } from "../documents/view.js";
import { evaluationView } from "../evaluation/view.js";
import { insightsView } from "../insights/view.js";
import { searchView } from "../search/view.js";
import { settingsView } from "../settings/view.js";

/**
 * @typedef {object} View
 * @property {import("../ui/icons.js").Icon} name
 * @property {import("../text/language.js").Words} title
 * @property {Api.Level} level The least that the user must have in the base.
 * @property {(context: import("./routes.js").Context) => Promise<HTMLElement>} draw
 */

/** @type {View[]} */
export const VIEWS = [
  { name: "chat", title: "Chat", level: "read", draw: chatView },
  {
    name: "documents",
    title: "Documents",
    level: "read",
    draw: (context) => (context.item ? documentView : documentsView)(context),
  },
  { name: "search", title: "Search", level: "read", draw: searchView },
  { name: "insights", title: "Insights", level: "write", draw: insightsView },
  { name: "evaluation", title: "Evaluation", level: "write", draw: evaluationView },
  { name: "settings", title: "Settings", level: "admin", draw: settingsView },
];
