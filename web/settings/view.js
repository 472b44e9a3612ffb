import { isAdministrator } from "../app/caller.js";
import { auditSettings } from "../people/audit.js";
import { memberSettings } from "../people/members.js";
import { userSettings } from "../people/users.js";
import { sourceSettings } from "../sources/list.js";
import { t } from "../text/language.js";
import { h } from "../ui/dom.js";
import { heading } from "../ui/sections.js";
import { tabbed } from "../ui/tabs.js";
import { backupSettings } from "./backups.js";
import { baseSettings } from "./base.js";
import { chatModelSettings } from "./chat-models.js";
import { keySettings } from "./keys.js";
import { promptSettings } from "./prompt.js";
import { reindexSettings } from "./reindex.js";
import { scheduleSettings } from "./schedule.js";
import { widgetSettings } from "./widget.js";

/** @type {import("../ui/tabs.js").Section[]} */
const OF_SERVICE = [
  { name: "models", title: "Chat models", draw: chatModelSettings },
  { name: "users", title: "Users", draw: userSettings },
  { name: "keys", title: "Keys", draw: keySettings },
  { name: "widget", title: "Widget", draw: widgetSettings },
  { name: "audit", title: "Audit log", draw: auditSettings },
  { name: "backups", title: "Backups", draw: backupSettings },
];

/** @type {import("../ui/tabs.js").Section[]} */
const OF_BASE = [
  { name: "base", title: "General", draw: baseSettings },
  { name: "members", title: "Members", draw: memberSettings },
  { name: "prompt", title: "Prompt", draw: promptSettings },
  { name: "sources", title: "Sources", draw: sourceSettings },
  { name: "schedule", title: "Schedule", draw: scheduleSettings },
  { name: "reindex", title: "Re-index", draw: reindexSettings },
];

/** @param {import("../app/routes.js").Context} context */
export const settingsView = async (context) =>
  h(
    "div",
    { class: "page" },
    heading(t("Settings"), "", h("a", { href: "docs", target: "_blank" }, t("API reference"))),
    await tabbed(context, "settings", [
      [t("The service"), isAdministrator() ? OF_SERVICE : []],
      [t("This base"), OF_BASE],
    ]),
  );
