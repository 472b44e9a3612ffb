import { call, get, hasCode, path, query } from "../api/client.js";
import { go, link } from "../app/routes.js";
import { t } from "../text/language.js";
import { input } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { errorNotice, notice, waiting } from "../ui/feedback.js";
import { heading } from "../ui/sections.js";
import { labelButtons } from "./labels.js";
import { results } from "./results.js";

/** @import { Context } from "../app/routes.js" */

/** @param {Context} context */
export async function searchView(context) {
  const { base, parameters } = context;
  const [q, expect] = ["q", "expect"].map((name) => parameters.get(name) ?? "");
  const words = input("q", {
    type: "search",
    value: q,
    required: true,
    autofocus: true,
    placeholder: t("A question, or a few words"),
    "aria-label": t("Search"),
  });
  const { picker, suggestions } = documentPicker(context, expect);
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    go(link(base.name, "search", "", { q: words.value.trim(), expect: picker.value }));
  };
  const why = h(
    "details",
    { open: Boolean(expect) },
    h("summary", {}, t("Why was a document not found?")),
    h("div", { class: "query" }, picker, suggestions, h("button", { class: "button" }, t("Explain"))),
  );
  const outcome = h("div", { class: "stack" }, q && waiting(t("Searching the documents…")));
  if (q)
    search(context, q, expect)
      .catch(errorNotice)
      .then((found) => fill(outcome, found));
  return h(
    "div",
    { class: "page wide" },
    heading(t("Search"), t("See which passages a question finds, and why.")),
    h(
      "form",
      { class: "stack", role: "search", onsubmit },
      h("div", { class: "query" }, words, h("button", { class: "button primary" }, t("Search"))),
      q && why,
    ),
    outcome,
  );
}

/** @param {Context} context @param {string} words @param {string} expected */
async function search(context, words, expected) {
  const { base, api, signal } = context;
  const expect = expected ? await idOf(context, expected) : undefined;
  const [reply, markButton] = await Promise.all([
    call("POST", `${api}/search`, { query: words, explain: true, expect }, signal),
    labelButtons(api, words),
  ]);
  return [
    expected &&
      !expect &&
      notice(
        "warning",
        t("No single document is called “{name}”. Pick one from the list.", { name: expected }),
      ),
    results(base.name, reply, markButton),
  ];
}

/** People name a document by its title as readily as by its id. @param {Context} context @param {string} name */
async function idOf({ api, signal }, name) {
  try {
    return /** @type {Api.Document} */ (await get(api + path`/documents/${name}`, signal)).id;
  } catch (error) {
    if (!hasCode(error, "document_not_found")) throw error;
  }
  /** @type {Api.DocumentPage} */
  const { documents } = await get(`${api}/documents${query({ title: name })}`, signal);
  const exact = documents.filter(({ title }) => title.toLowerCase() === name.toLowerCase());
  const candidates = exact.length ? exact : documents;
  return candidates.length === 1 ? candidates[0].id : undefined;
}

/** A field for a document's id, which suggests documents by their titles. @param {Context} context @param {string} value */
function documentPicker({ api, signal }, value) {
  const [suggestions, label] = [h("datalist", { id: "documents" }), t("The document that you expected")];
  async function suggest() {
    const title = picker.value;
    /** @type {Api.DocumentPage} */
    const { documents } = await get(`${api}/documents${query({ title, limit: 20 })}`, signal).catch(() => ({
      documents: [],
    }));
    if (title === picker.value)
      fill(
        suggestions,
        documents.map(({ id, title }) => h("option", { value: id }, title)),
      );
  }
  const picker = input("expect", {
    value,
    list: suggestions.id,
    placeholder: label,
    "aria-label": label,
    onfocus: suggest,
    oninput: suggest,
  });
  return { picker, suggestions };
}
