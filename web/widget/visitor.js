import { randomId } from "../chat/conversation.js";

const NAME = "lorebase.visitor";

/** All visitors share a site's key. This keeps their conversations apart. */
export function visitorSecret() {
  const secret = localStorage.getItem(NAME) ?? randomId();
  localStorage.setItem(NAME, secret);
  return secret;
}
