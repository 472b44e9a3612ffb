// Limits a conversation to some documents, and gives it a file of its own.

import { get, query } from "../api/client.js";
import { go, link } from "../app/routes.js";
import { documentChooser } from "../documents/chooser.js";
import { pick } from "../documents/drops.js";
import { counted, t } from "../text/language.js";
import { button, datalist, field, iconButton, input } from "../ui/controls.js";
import { formDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { toastError, toastFailure } from "../ui/feedback.js";
import { icon } from "../ui/icons.js";
import { conversationOf } from "./conversation.js";

/** @import { Context } from "../app/routes.js" */
/** @import { Conversation, Scope } from "./conversation.js" */

/** In base64, this fits into a question's 30 MB. */
const ATTACHMENT_MB = 20;

/** Opens a new conversation that is limited so. @param {Context} context @param {Scope} scope */
export function askWithin({ base, api }, scope) {
  conversationOf(api).update({ scope });
  go(link(base.name, "chat"));
}

/** @param {Context} context @param {Conversation} conversation */
export function scopeControls(context, conversation) {
  const chosen = h("div", { class: "actions chosen" });
  /** @param {string} label @param {Parameters<Conversation["update"]>[0]} change */
  const removable = (label, change) =>
    button([h("span", {}, label), icon("close")], () => conversation.update(change), {
      class: "chip",
      "aria-label": t("Remove “{name}”", { name: label }),
    });
  function draw() {
    const { scope, attachment } = conversation;
    fill(
      chosen,
      scope && removable(scopeName(scope), { scope: null }),
      attachment && removable(attachment.name, { attachment: null }),
    );
  }
  conversation.addEventListener("change", draw, { signal: context.signal });
  draw();
  const tools = [
    iconButton("folder", t("Limit to some documents"), () => chooseScope(context.api, conversation)),
    iconButton("attach", t("Ask about a file, without storing it"), () =>
      pick({}, ([{ file }]) => attach(conversation, file).catch(toastError)),
    ),
  ];
  return { tools, chosen };
}

/** @param {Scope} scope */
function scopeName({ folder, documents = [] }) {
  const name = folder ?? (documents.length === 1 && documents[0].title);
  return t("Only in {name}", { name: name || counted(documents.length, "1 document", "{n} documents") });
}

/** @param {string} api @param {Conversation} conversation */
async function chooseScope(api, conversation) {
  const chooser = await documentChooser(api, t("Or only these documents"), conversation.scope?.documents);
  const offers = h("div");
  const folder = input("folder", {
    value: conversation.scope?.folder,
    list: "folders",
    oninput: () => offer().catch(toastError),
  });
  async function offer() {
    /** @type {Api.FolderList} */
    const { folders } = await get(`${api}/folders${query({ under: folder.value.replace(/[^/]*$/, "") })}`);
    fill(
      offers,
      datalist(
        "folders",
        folders.map(({ path }) => path),
      ),
    );
  }
  await offer();
  const fields = [field(t("Only this folder"), folder), offers, chooser.element];
  formDialog(t("Limit to some documents"), t("Apply"), fields, (values) => {
    const documents = chooser.chosen();
    if (values.folder && documents.length) throw new Error(t("Choose a folder or documents, not both."));
    const inFolder = values.folder ? { folder: values.folder.replace(/\/?$/, "/") } : null;
    conversation.update({ scope: documents.length ? { documents } : inFolder });
  });
}

/** @param {Conversation} conversation @param {File} file */
async function attach(conversation, file) {
  if (file.size > ATTACHMENT_MB * 1e6)
    return toastFailure(t("A question's file may have {n} MB at most.", { n: ATTACHMENT_MB }));
  /** @type {string} */
  const address = await new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
  conversation.update({ attachment: { name: file.name, base64: address.split(",")[1] ?? "" } });
}
