import { call, get } from "../api/client.js";
import { go } from "../app/routes.js";
import { zonedDate } from "../text/format.js";
import { t } from "../text/language.js";
import { button, checkbox, field, form, input } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { notice, toast } from "../ui/feedback.js";
import { card } from "../ui/sections.js";

const USUAL = /** @type {const} */ ([
  ["0 * * * *", "Every hour"],
  ["0 3 * * *", "Every night at 3:00"],
  ["0 3 * * 0", "Sundays at 3:00"],
]);

/** @param {import("../app/routes.js").Context} context */
export async function scheduleSettings({ api }) {
  const route = `${api}/schedule`;
  /** @type {Api.Schedule} */
  const schedule = await get(route);
  const cron = input("cron", { value: schedule.cron ?? USUAL[1][0], required: true });
  const zone = input("time_zone", {
    value: schedule.time_zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
    required: true,
    list: "zones",
  });
  const fields = [
    h(
      "div",
      { class: "actions" },
      USUAL.map(([value, words]) => button(t(words), () => (cron.value = value), { class: "button small" })),
    ),
    h(
      "div",
      { class: "pair" },
      field(t("Cron expression"), cron, t("Minute, hour, day, month and weekday.")),
      field(t("Time zone"), zone),
    ),
    h(
      "datalist",
      { id: "zones" },
      Intl.supportedValuesOf("timeZone").map((value) => h("option", { value })),
    ),
    checkbox("reindex", t("Re-index when the search model has changed"), Boolean(schedule.reindex)),
  ];
  const saved = () => {
    toast(t("Saved"));
    go();
  };
  return card(
    t("Schedule"),
    t("Syncs the sources, checks the indexes and cleans up."),
    schedule.next_run
      ? notice(
          "good",
          t("The next run is on {time}.", {
            time: zonedDate(schedule.next_run, schedule.time_zone ?? "UTC"),
          }),
        )
      : notice("plain", t("Nothing is scheduled.")),
    form(
      t("Save"),
      ({ cron, time_zone, reindex }) =>
        call("PUT", route, {
          cron,
          time_zone,
          reindex: reindex ? (schedule.reindex ?? { if_changed: true }) : null,
        }).then(saved),
      fields,
      schedule.cron && button(t("Turn off"), () => call("DELETE", route).then(saved)),
    ),
  );
}
