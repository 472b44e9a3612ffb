// A list of the service's that grows by a page at a time.

import { get, query } from "../api/client.js";
import { t } from "../text/language.js";
import { button } from "./controls.js";
import { fill, h } from "./dom.js";
import { rows } from "./sections.js";

const PAGE = 50;

/**
 * @param {string} route @param {string} field The reply's, which holds the items.
 * @param {(item: any) => Element} draw @param {string} whenEmpty
 */
export function pagedRows(route, field, draw, whenEmpty) {
  const [list, none] = [rows(), h("p", { class: "hint", hidden: true }, whenEmpty)];
  const more = button(t("Show more"), () => load(cursor), { hidden: true });
  let [cursor, filters] = ["", {}];

  /** @param {string} from */
  async function load(from) {
    const asked = filters;
    const page = await get(route + query({ ...asked, limit: PAGE, cursor: from }));
    if (asked !== filters) return;
    fill(list, from ? [...list.children] : [], page[field].map(draw));
    cursor = page.next_cursor;
    more.hidden = !cursor;
    none.hidden = list.children.length > 0;
  }

  /** Starts again at the first page. @param {Record<string, string>} [newFilters] */
  function refresh(newFilters) {
    filters = { ...(newFilters ?? filters) };
    return load("");
  }

  return { parts: [list, none, more], refresh };
}
