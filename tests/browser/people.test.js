// From one person's laptop to a company's service. Each test goes on from the one before.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  answerDialog,
  ask,
  choose,
  downloaded,
  file,
  follow,
  press,
  rowOf,
  see,
  settings,
  signInAs,
  takeSecret,
  visit,
  visitAs,
} from "./browser.js";
import { PASSWORD, startService } from "./service.js";

const service = await startService({ API_KEY: "" });
const [admin, clerk] = [await visit(service.url), await visit(service.url)];
const titles = (page) => page.locator(".row .title").allInnerTexts();

async function addUser(name, groups) {
  await press(admin, "New user");
  await answerDialog(admin, { name, password: PASSWORD, groups });
  await see(admin.locator(".rows"), name);
}

test("the first user is the administrator, and from then on everybody signs in", async () => {
  await press(admin, "New base");
  await answerDialog(admin, { name: "handbook", profile: "english" });
  await settings(admin, "Users");
  await addUser("operator", "");
  await admin.getByRole("link", { name: "Account of operator" }).waitFor();
  await addUser("clerk", "staff\nhr");
  await see(admin, "hr · 1 user");
  await press(admin, "New user");
  await answerDialog(admin, { name: "Clerk", password: PASSWORD }, "This name is taken.");

  await clerk.reload();
  await signInAs(clerk, "clerk", "not the password");
  await see(clerk, "The name or the password is wrong.");
  await signInAs(clerk, "clerk");
  await see(clerk, "Ask an administrator to make you a member");
  assert.deepEqual(await clerk.evaluate(() => [document.cookie, sessionStorage.length]), ["", 0]);
});

test("a member's level decides which views and controls there are", async () => {
  await settings(admin, "Members");
  await press(admin, "Add a member");
  await answerDialog(admin, { kind: "group", name: "staff", level: "read" });
  await clerk.goto(service.url);
  await see(clerk, "No document is ready yet");
  assert.deepEqual(await clerk.locator(".views a").allInnerTexts(), ["Chat", "Documents", "Search"]);

  await admin.getByLabel("Rights of Group staff").selectOption("write");
  await see(admin, "Saved");
  await follow(clerk, "Documents");
  await see(clerk, "Drop files or folders here");
});

test("files are uploaded for their readers, who can be changed one by one or together", async () => {
  await follow(admin, "Documents");
  await choose(admin, "Choose files", file("parking.txt", "Visitors park on level 2."));
  await admin.getByRole("button", { name: "Readers of new files" }).click();
  await answerDialog(admin, { readers: "named", "group readers": "board" });
  await choose(admin, "Choose files", [
    file("bonus.txt", "The bonus is paid in March."),
    file("merger.txt", "The merger is planned for June."),
  ]);
  await admin.getByRole("button", { name: "Ready 3" }).waitFor();
  await see(rowOf(admin, "bonus.txt"), "Restricted");
  await clerk.reload();
  await see(clerk, "parking.txt");
  assert.deepEqual(await titles(clerk), ["parking.txt"]);

  await follow(admin, "bonus.txt");
  await press(admin, "Readers");
  await press(admin.getByRole("dialog"), "hr");
  await answerDialog(admin);
  await see(admin, /Readers: Group board, Group hr/);
  await see(await ask(clerk, "When is the bonus paid?"), "in March");

  await follow(admin, "Documents");
  for (const name of ["merger.txt", "parking.txt"]) await admin.getByLabel(`Select “${name}”`).check();
  await press(admin, "Readers");
  await answerDialog(admin, { "user readers": "clerk" });
  await follow(clerk, "Documents");
  assert.deepEqual((await titles(clerk)).sort(), ["bonus.txt", "merger.txt", "parking.txt"]);
});

test("leaving a group closes its documents, also in an old conversation", async () => {
  await settings(admin, "Users");
  await press(rowOf(admin, "clerk"), "Edit");
  await answerDialog(admin, { groups: "staff" });
  await follow(clerk, "Chat");
  await see(clerk, "This answer was removed");
  assert.doesNotMatch(await clerk.locator("body").innerText(), /March|bonus\.txt/);
});

test("a source gives its documents its readers", async () => {
  service.write("minutes/may.txt", "The board met in May.");
  await settings(admin, "Sources");
  await press(admin, "Add a source");
  await answerDialog(admin, {
    name: "minutes",
    path: `${service.folder}/minutes`,
    readers: "named",
    "group readers": "board",
  });
  await press(admin, "Sync now");
  await see(rowOf(admin, "Added 1"), "Done");
  await follow(admin, "Documents");
  await see(rowOf(admin, "may.txt"), "Restricted");
});

test("a personal key works with its user's rights, until it is revoked", async () => {
  await follow(clerk, "Account of clerk");
  await press(clerk, "New key");
  assert.deepEqual(
    await clerk.locator("[name=level] option").evaluateAll((all) => all.map(({ value }) => value)),
    ["read", "write"],
  );
  await answerDialog(clerk, { name: "editor's client" });
  const headers = { authorization: `Bearer ${await takeSecret(clerk)}` };
  const list = () => fetch(`${service.url}/api/v1/bases/handbook/documents`, { headers });
  assert.deepEqual((await (await list()).json()).documents.map(({ id }) => id).sort(), [
    "merger.txt",
    "parking.txt",
  ]);
  await press(clerk, "Revoke");
  await answerDialog(clerk);
  assert.equal((await list()).status, 401);
});

test("a new password signs its user out elsewhere, and signing out ends the session", async () => {
  const [elsewhere, password] = [await visitAs(service, "clerk"), " another password "];
  await follow(elsewhere, "Search");
  for (const [old_password, outcome] of [
    ["not the password", "The present password is wrong."],
    [PASSWORD, "Your password has been changed."],
  ]) {
    for (const [name, value] of Object.entries({ old_password, password, repeated_password: password }))
      await clerk.locator(`[name=${name}]`).fill(value);
    await press(clerk, "Change password");
    await see(clerk, outcome);
  }
  await follow(clerk, "Documents");
  await see(clerk, "parking.txt");
  await follow(elsewhere, "Documents");
  await see(elsewhere, "You have been signed out.");
  await signInAs(elsewhere, "clerk", password);
  await elsewhere.locator(".views").waitFor();

  const cookie = (await elsewhere.context().cookies())
    .map(({ name, value }) => `${name}=${value}`)
    .join("; ");
  const status = async () => (await fetch(`${service.url}/api/v1/me`, { headers: { cookie } })).status;
  assert.equal(await status(), 200);
  await elsewhere.getByRole("button", { name: "Sign out" }).click();
  await see(elsewhere, "Sign in to Lorebase");
  assert.equal(await status(), 401);
  await elsewhere.close();
});

test("a removed member loses the base, and a disabled user is signed out", async () => {
  await settings(admin, "Members");
  await press(admin, "Remove “Group staff”");
  await answerDialog(admin);
  await clerk.reload();
  await see(clerk, "There is no base “handbook”");

  await settings(admin, "Users");
  await press(rowOf(admin, "clerk"), "Edit");
  await answerDialog(admin, { disabled: true });
  await follow(clerk, "Account of clerk");
  await see(clerk, "You have been signed out.");
  await press(admin, "Delete “clerk”");
  await answerDialog(admin);
  assert.equal(await rowOf(admin, "clerk").count(), 0);
});

test("the audit log tells of it all, by filter and as a file", async () => {
  await settings(admin, "Audit log");
  await admin.getByLabel("Action").selectOption({ label: "Uploaded" });
  await press(admin, "Filter");
  await rowOf(admin, "Signed in").first().waitFor({ state: "detached" });
  await see(rowOf(admin, "merger.txt"), "User operator");
  assert.match((await downloaded(admin, "Export all as CSV")).toString(), /user:clerk/);
});
