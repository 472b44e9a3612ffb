// Single sign-on against a real provider, with the service under a path behind a proxy.

import assert from "node:assert/strict";
import { afterEach, test } from "node:test";
import { ask, choose, follow, press, see, settle, visit } from "./browser.js";
import { prefixProxy } from "./loopback.js";
import { startProvider } from "./provider.js";
import { startService } from "./service.js";

const proxy = await prefixProxy("/kb");
const provider = await startProvider(`${proxy.url}/api/v1/sessions/oidc/callback`);
const service = await startService({
  ...provider.settings,
  PUBLIC_URL: proxy.url,
  OIDC__LABEL: "Staff login",
  OIDC__ADMIN_GROUP: "it",
});
proxy.target = service.url;
provider.groups = { clerk: ["staff", "HR"], operator: ["it"] };
await service.addBase("handbook", { parking: "Visitors park on level 2." });
await service.addTexts("handbook", { salaries: "The bonus is paid in March." }, { readers: ["group:hr"] });
await service.call("PUT", "bases/handbook/members/group:staff", { level: "read" });

afterEach(() => {
  Object.assign(provider, { tokenSeconds: 3600, onReturn: () => {} });
  assert.deepEqual(proxy.strays, []);
});

/** In a new browser, which the provider does not know yet. */
async function signOn(account, place = "") {
  const page = await visit(`${proxy.url}/${place}`);
  await page.getByRole("link", { name: "Sign in with Staff login" }).click();
  await page.locator("[name=account]").fill(account);
  await page.getByRole("button", { name: "Continue" }).click();
  await page.locator(".brand").waitFor();
  await settle(page);
  return page;
}

async function assertRefused(page, reason) {
  await see(page.getByRole("alert"), reason);
  assert.equal((await page.request.get(`${proxy.url}/api/v1/me`)).status(), 401);
  await page.close();
}

test("a user returns to where the visit began, with the groups of the claim", async () => {
  const page = await signOn("clerk", "#/handbook/documents");
  await see(page, "salaries");
  await follow(page, "Account of clerk");
  await see(page, "Groups: hr, staff");
  await see(page, "you have no password here");
  assert.equal(await page.evaluate(() => document.cookie), "");
  await page.close();
});

test("a group that the claim has lost is lost here", async () => {
  provider.groups.clerk = ["staff"];
  const page = await signOn("clerk", "#/handbook/documents");
  assert.deepEqual(await page.locator(".row .title").allInnerTexts(), ["parking"]);
  await page.close();
});

test("under the path, an administrator uploads, asks, sees the cited page and signs out", async () => {
  const page = await signOn("operator", "#/handbook/documents");
  await choose(page, "Choose files", "samples/pump-manual.pdf");
  await see(page, "Your documents are ready.");
  const turn = await ask(page, "How often should the filter be replaced?");
  await turn.getByRole("button", { name: "Source 1" }).first().click();
  await page.getByRole("img", { name: "page 2" }).waitFor();
  await follow(page, "Settings");
  const reference = await page.getByRole("link", { name: "API reference" }).evaluate(({ href }) => href);
  assert.equal(reference, `${proxy.url}/docs`);
  await page.getByRole("button", { name: "Sign out" }).click();
  await see(page, "Sign in to Lorebase");
  assert.equal(page.url(), `${proxy.url}/`);
  await page.close();
});

test("a wrong state is refused", async () => {
  provider.onReturn = ({ searchParams }) => searchParams.set("state", "another");
  await assertRefused(await signOn("clerk"), "began in another browser");
});

test("a code works once: neither its whole address nor a new state makes it work again", async () => {
  let used;
  provider.onReturn = (address) => (used = address);
  const page = await signOn("clerk");
  await press(page, "New chat");
  await page.close();
  await assertRefused(await visit(used.href), "began in another browser");

  provider.onReturn = ({ searchParams }) => searchParams.set("code", used.searchParams.get("code"));
  await assertRefused(await signOn("clerk"), "The sign-in provider refused.");
});

test("an expired token is refused", async () => {
  provider.tokenSeconds = -3600;
  await assertRefused(await signOn("clerk"), "was not valid");
});

test("a refusal by the provider, and a disabled account, are told apart", async () => {
  await assertRefused(await signOn(""), "The sign-in provider refused.");
  await service.call("PATCH", "users/clerk", { disabled: true });
  await assertRefused(await signOn("clerk"), "Your account is disabled.");
});
