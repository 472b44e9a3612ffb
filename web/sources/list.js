import { call, get, path, query } from "../api/client.js";
import { readersBadge } from "../people/readers.js";
import { dotted } from "../text/format.js";
import { counted, t } from "../text/language.js";
import { button, checkbox, iconButton } from "../ui/controls.js";
import { formDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { card, row, rows } from "../ui/sections.js";
import { editSource } from "./form.js";
import { syncHistory } from "./syncs.js";
import { sourceTypes } from "./types.js";

/** @param {import("../app/routes.js").Context} context */
export async function sourceSettings(context) {
  const { api } = context;
  const list = rows();
  const sync = button(t("Sync now"), () => history.start({}), { class: "button primary" });

  async function refresh() {
    const { sources } = await get(`${api}/sources`);
    fill(list, sources.map(sourceRow));
    sync.hidden = !sources.length;
  }

  /** @param {FollowedSource} source */
  function sourceRow(source) {
    const { name, documents } = source;
    const keep = () =>
      checkbox("keep", t("Keep its documents"), true, t("Otherwise they are deleted from the base."));
    const remove = () =>
      formDialog(t("Stop following “{name}”?", { name }), t("Stop following"), [keep()], ({ keep }) =>
        call("DELETE", api + path`/sources/${name}` + query({ keep_documents: keep && "true" })).then(
          refresh,
        ),
      );
    return row(
      [name, readersBadge(source.readers)],
      dotted(
        sourceTypes()[source.type].title,
        source.path ??
          source.bucket ??
          source.host ??
          source.start ??
          source.sitemap ??
          source.urls?.at(0) ??
          source.url,
        counted(documents, "1 document", "{n} documents"),
      ),
      [
        button(t("Edit"), () => editSource(api, source, refresh), { class: "button small" }),
        iconButton("remove", t("Delete “{name}”", { name }), remove),
      ],
    );
  }

  const [history] = await Promise.all([syncHistory(context, refresh), refresh()]);
  const actions = h(
    "div",
    { class: "actions" },
    sync,
    button(t("Add a source"), () => editSource(api, null, refresh)),
  );
  return [
    card(
      t("Sources"),
      t("Places where documents live, which this base follows. A sync brings in what has changed."),
      list,
      actions,
    ),
    history.element,
  ];
}
