// A field in which documents are found and ticked.

import { get, query } from "../api/client.js";
import { t } from "../text/language.js";
import { checkbox, input } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { errorNotice } from "../ui/feedback.js";

const OFFERED = 20;

/** @param {string} api @param {string} legend @param {Named[]} [before] */
export async function documentChooser(api, legend, before = []) {
  const ticked = new Map(before.map((named) => [named.id, named]));
  const boxes = h("div", { class: "choices" });
  const finder = input("", {
    type: "search",
    placeholder: t("Find by title or file name"),
    "aria-label": t("Find by title or file name"),
    oninput: () => find().catch((error) => fill(boxes, errorNotice(error))),
    // Enter would submit the form around it.
    onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
  });

  /** @param {Named} named */
  function box({ id, title }) {
    const element = checkbox("", title, ticked.has(id), id === title ? "" : id);
    element.onchange = () => ticked.delete(id) || ticked.set(id, { id, title });
    return element;
  }

  async function find() {
    const title = finder.value.trim();
    /** @type {Api.DocumentPage} */
    const { documents } = await get(`${api}/documents${query({ title, limit: OFFERED, sort: "newest" })}`);
    if (title !== finder.value.trim()) return;
    const others = documents.filter(({ id, curated }) => !ticked.has(id) && !curated);
    fill(boxes, [...ticked.values(), ...others].map(box));
  }

  await find();
  return {
    element: h("fieldset", {}, h("legend", {}, legend), finder, boxes),
    chosen: () => [...ticked.values()],
  };
}
