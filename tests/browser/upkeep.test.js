// An administrator's round of the other views. Each test goes on from the one before.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import {
  answerDialog,
  choose,
  file,
  follow,
  press,
  rowOf,
  see,
  settings,
  settle,
  signIn,
  startWithBase,
  takeSecret,
  visit,
} from "./browser.js";
import { startService } from "./service.js";

const service = await startService();
const { folder, write } = service;
const page = await visit(service.url);

test("a dropped folder is uploaded with its paths, and without its litter", async () => {
  await startWithBase(page, "office");
  write("notes/parking.txt", "Visitors park on level 2.");
  write("notes/deep/50% #1?.txt", "The canteen serves lunch from noon.");
  write("notes/.git/config", "hidden");
  write("notes/~$lock.docx", "locked");
  await see(page, "Drop files or folders here");
  const devtools = await page.context().newCDPSession(page);
  const data = { items: [], files: [join(folder, "notes")], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await devtools.send("Input.dispatchDragEvent", { type, x: 600, y: 300, data });
  await page.getByRole("button", { name: "Ready 2" }).waitFor();
  assert.deepEqual((await page.locator(".row .title").allInnerTexts()).sort(), [
    "notes/deep/50% #1?.txt",
    "notes/parking.txt",
  ]);
  await follow(page, "notes/deep/50% #1?.txt");
  await see(page.locator(".chunks"), "The canteen serves lunch");
});

test("a document is replaced from its page, or after a clash of names", async () => {
  await choose(page, "Replace", file("new.txt", "The canteen serves supper too."));
  await see(page.locator(".chunks"), "supper");
  await follow(page, "Documents");
  await choose(page, "Choose files", file("notes/parking.txt", "Visitors park on level 3."));
  await press(page, "Replace it");
  await follow(page, "notes/parking.txt");
  await see(page.locator(".chunks"), "level 3");
});

test("a failure says what to do, and the remedy works", async () => {
  await follow(page, "Documents");
  await choose(page, "Choose files", "tests/files/locked.pdf");
  const locked = rowOf(page, "locked.pdf");
  await see(locked, "This file is encrypted.");
  await press(locked, "Enter password");
  await answerDialog(page, { password: "sesame-4711" });
  await see(locked, "Ready");
  await locked.getByRole("button", { name: "Delete" }).click();
  await answerDialog(page);
  await locked.waitFor({ state: "detached" });
});

test("while another base loads, no file can be chosen for the one that was left", async () => {
  const [picker, chooser] = [page.locator(".top [name=base]"), page.locator(".drop-zone .primary")];
  const takesInput = () =>
    chooser.evaluate((button) => {
      const { x, y, width, height } = button.getBoundingClientRect();
      button.focus();
      return {
        pointer: button.contains(document.elementFromPoint(x + width / 2, y + height / 2)),
        keys: button === document.activeElement,
      };
    });
  let hold;
  const held = new Promise((resolve) => (hold = resolve));
  await page.route(/\/bases\/default\/documents/, (route) => hold(route), { times: 1 });
  await picker.selectOption("default");
  const request = await held;
  const meanwhile = await takesInput();
  await request.continue();
  await settle(page);
  const afterwards = await takesInput();
  await picker.selectOption("office");
  await settle(page);
  assert.deepEqual(meanwhile, { pointer: false, keys: false });
  assert.deepEqual(afterwards, { pointer: true, keys: true });
});

test("search draws each hit's ranks, explains a miss, and feeds the evaluation", async () => {
  await follow(page, "Search");
  await page.getByRole("searchbox").fill("Where do visitors park?");
  await page.keyboard.press("Enter");
  const best = page.locator(".hit").first();
  await see(best, "level 3");
  const ranks = (track) => page.locator(`.flow [data-track="${track}"] text`).allTextContents();
  assert.deepEqual(
    [await ranks(0), await ranks(1)],
    [
      ["1", "1", "1", "1"],
      ["–", "2", "2", "2"],
    ],
  );
  await press(best, "Mark as right");
  await see(best, "Marked as right");

  await page.getByText("Why was a document not found?").click();
  await page.locator("[name=expect]").fill("absent.pdf");
  await press(page, "Explain");
  await see(page, "No single document is called “absent.pdf”.");

  await follow(page, "Evaluation");
  await see(page, "Measured on 1 question");
  assert.deepEqual(await page.locator(".bar b").allInnerTexts(), Array(12).fill("1.00"));
});

test("marks from two browsers are both kept", async () => {
  const other = await visit(service.url);
  await signIn(other);
  await other.locator(".top [name=base]").selectOption("office");
  await settle(other);
  const search = async (tab) => {
    await follow(tab, "Search");
    await tab.getByRole("searchbox").fill("parking or supper");
    await tab.keyboard.press("Enter");
    await tab.locator(".hit").nth(1).getByText("as right").waitFor();
  };
  await Promise.all([page, other].map(search));
  for (const [place, tab] of [page, other].entries()) {
    await press(tab.locator(".hit").nth(place), "Mark as right");
    await see(tab.locator(".hit").nth(place), "Marked as right");
  }
  await see(other.locator(".hit").first(), "Marked as right");
  await other.close();
});

test("a hit opens the version that it quotes, or says that this is gone", async () => {
  const replace = async (text) => (await service.addFile("office", "notes/parking.txt", text)).status;
  const open = () => press(page.locator(".hit", { hasText: "level 3" }), "notes/parking.txt");
  assert.equal(await replace("%PDF-1.4 and no more"), "failed");
  await open();
  const panel = page.locator(".panel");
  const [download] = await Promise.all([page.waitForEvent("download"), press(panel, "Download")]);
  assert.equal(download.suggestedFilename(), "parking.txt");
  assert.equal(await readFile(await download.path(), "utf8"), "Visitors park on level 3.");

  assert.equal(await replace("Visitors park on level 4."), "ready");
  await page.keyboard.press("Escape");
  await open();
  await see(panel, "an earlier version");
  await page.keyboard.press("Escape");
});

test("a folder is followed, synced and scheduled", async () => {
  write("shared/wifi.txt", "The guest network is called Harbour.");
  await settings(page, "Sources");
  await press(page, "Add a source");
  await answerDialog(page, { name: "shared", path: join(folder, "shared") });
  await press(page, "Sync now");
  await see(rowOf(page, "Added 1"), "Done");
  await see(rowOf(page, join(folder, "shared")), "1 document");

  await settings(page, "Schedule");
  await press(page, "Sundays at 3:00");
  await page.locator("[name=reindex]").check();
  await press(page, "Save");
  await see(page, /The next run is on .* 3:00/);
  await press(page, "Turn off");
  await see(page, "Nothing is scheduled.");
});

test("a base is re-indexed and rolled back", async () => {
  await settings(page, "Re-index");
  const size = page.locator("[name=chunk_tokens]");
  const before = await size.getAttribute("placeholder");
  assert.equal(await page.getByRole("button", { name: "Roll back" }).count(), 0);
  await size.fill("64");
  await press(page, "Start");
  await see(rowOf(page, "chunks of 64 tokens"), "Done");
  await page.getByPlaceholder("64").waitFor();
  await press(page, "Roll back");
  await see(page.getByRole("dialog"), `“english” and chunks of ${before} tokens`);
  await answerDialog(page);
  await page.getByPlaceholder(before).waitFor();
});

test("a reader's key opens the page in Chinese on a phone, until it is revoked", async () => {
  await settings(page, "Keys");
  await press(page, "New key");
  await page.getByRole("checkbox", { name: "office" }).check();
  await answerDialog(page, { name: "reader" });

  const phone = await visit(service.url, {
    locale: "zh-CN",
    viewport: { width: 360, height: 700 },
    hasTouch: true,
  });
  await signIn(phone, await takeSecret(page));
  await see(phone, "想了解什么？");
  assert.deepEqual(await phone.locator(".views a").allInnerTexts(), ["问答", "文档", "检索"]);
  await follow(phone, "文档");
  await see(phone, "notes/parking.txt");
  assert.equal(await phone.getByRole("button", { name: /删除|选择文件/ }).count(), 0);
  assert.equal(await phone.locator("main").evaluate((main) => main.scrollWidth), 360);

  await press(page, "Revoke");
  await answerDialog(page);
  await phone.reload();
  await see(phone, "这个密钥无效。");
});
