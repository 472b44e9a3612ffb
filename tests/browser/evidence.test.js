// What an answer rests on, and the ways to choose and keep documents.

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
  PHONE,
  see,
  send,
  settings,
  visit,
  visitWithKey,
} from "./browser.js";
import { startService } from "./service.js";

const service = await startService();
await service.addBase("office", {
  "north/parking.txt": "Visitors park on level 2.",
  "south/parking.txt": "Visitors park in the yard.",
  "south/2026/canteen.txt": "The canteen serves lunch from noon.",
});
await service.addFile("office", "samples/pump-manual.pdf");
const page = await visitWithKey(`${service.url}/#/office`);
const titles = () => page.locator(".row .title").allInnerTexts();

test("on a phone, a citation shows its page with a box on the quote, and Back closes it", async () => {
  const phone = await visitWithKey(`${service.url}/#/office`, PHONE);
  const fetched = [];
  phone.on("request", (request) => fetched.push(request.url()));
  const turn = await ask(phone, "How often should the filter be replaced?");
  await turn.getByRole("button", { name: "Source 1" }).first().tap();
  const sheet = await phone.getByRole("img", { name: "page 2" }).boundingBox();
  const drawn = await phone.locator(".sheet rect").first().boundingBox();
  const { citations } = await service.call("POST", "bases/office/ask", {
    question: "How often should the filter be replaced?",
  });
  const [left, , right] = citations[0].boxes[0].rect;
  assert.ok(
    Math.abs(drawn.x - sheet.x - left * sheet.width) < 2 &&
      Math.abs(drawn.width - (right - left) * sheet.width) < 2,
  );
  assert.deepEqual(
    fetched.filter((url) => url.includes("/file")),
    [],
  );

  await phone.goBack();
  await phone.locator(".panel").waitFor({ state: "hidden" });
  await see(turn, "every six months");
  await phone.close();
});

test("a figure stands beside the answer that cites its passage", async () => {
  const printer = await visit("about:blank");
  await printer.setContent(`<h1>Valve guide</h1><p>The inlet valve is opened with the red lever.</p>
    <img><p>Figure 1: The inlet valve</p>`);
  await printer.locator("img").evaluate((image) => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 400, height: 300 });
    const pen = canvas.getContext("2d");
    for (let at = 0; at < 20; at += 1) {
      pen.fillStyle = `hsl(${at * 18} 70% 50%)`;
      pen.fillRect(at * 20, at * 10, 20, 300);
    }
    image.src = canvas.toDataURL();
    return image.decode();
  });
  await service.addFile("office", "valve.pdf", await printer.pdf());
  await printer.close();
  const turn = await ask(page, "How is the inlet valve opened?");
  const figure = turn.getByRole("img", { name: "Figure 1: The inlet valve" });
  assert.equal(await figure.evaluate(({ naturalWidth }) => naturalWidth), 400);
});

test("rows are tables, with the quoted one marked", async () => {
  await service.addFile("office", "stock.csv", "SKU,Name,Stock\nA-1,Cable,3\nB-2,Plug,40\n");
  const turn = await ask(page, "What is the stock of the cable?");
  assert.deepEqual(await turn.locator("th").allInnerTexts(), ["SKU", "Name", "Stock"]);
  await turn.locator("button.mark").click();
  assert.deepEqual(await page.locator(".panel td mark").allInnerTexts(), ["A-1", "Cable", "3"]);
});

test("an answer shows what was searched and its source's date and edition; a refusal, the nearest passages", async () => {
  await service.addFile("office", "mileage 2026-03-05 v2.txt", "The mileage rate is 30 cents.");
  let turn = await ask(page, "Hello there! What is the mileage rate?");
  await see(turn.locator(".source").first(), "2026-03-05 · v2");
  await turn.getByText("What was searched").click();
  await see(turn.locator("details li"), /^What is the mileage rate/);
  turn = await ask(page, "Who repairs the canteen's dishwasher?");
  await turn.locator("details", { hasText: "The nearest passages" }).locator(".source").first().waitFor();

  await page.reload();
  await turn.locator("details", { hasText: "The nearest passages" }).locator(".source").first().waitFor();
  await turn.getByText("What was searched").click();
  await see(turn.locator("details li"), /dishwasher/);
});

test("an empty chat suggests questions that it can answer", async () => {
  await press(page, "New chat");
  await page.locator(".suggestions button").first().click();
  await page.locator(".turn .source").first().waitFor();
});

test("a question is limited to a folder or to documents, or carries a file", async () => {
  await press(page, "New chat");
  await press(page, "Limit to some documents");
  await answerDialog(page, { folder: "south" });
  await see(await send(page, "Where do visitors park?"), "in the yard");

  await press(page, "New chat");
  await press(page, "Limit to some documents");
  await page.getByRole("checkbox", { name: "north/parking.txt" }).check();
  await answerDialog(page);
  await see(await send(page, "Where do visitors park?"), "on level 2");

  await press(page, "New chat");
  await choose(page, "Ask about a file, without storing it", file("offer.txt", "The offer ends on 9 May."));
  await see(page.locator(".chosen"), "offer.txt");
  await see(await send(page, "When does the offer end?"), "on 9 May");
  assert.deepEqual((await service.call("GET", "bases/office/documents?title=offer")).documents, []);
});

test("documents are browsed by folder, sorted, and asked about or deleted together", async () => {
  await follow(page, "Documents");
  await press(page, "south 2");
  await page.getByRole("button", { name: "2026 1" }).waitFor();
  assert.deepEqual(await titles(), ["south/2026/canteen.txt", "south/parking.txt"]);
  await page.getByLabel("Order").selectOption("oldest");
  await page.locator(".row:first-child", { hasText: "parking" }).waitFor();
  await page.getByLabel("Select all on this page").check();
  await press(page, "Ask about these");
  await see(page, "Only in 2 documents");
  await press(page, "Remove “Only in 2 documents”");

  await page.goBack();
  await page.getByLabel("Select all on this page").check();
  await press(page.locator(".selection"), "Delete");
  await answerDialog(page);
  await see(page, "No document matches.");
  await see(page, "All 5");
});

test("a title and metadata are edited, and a replacement keeps them", async () => {
  await follow(page, "Documents");
  await follow(page, "north/parking.txt");
  await press(page, "Title and metadata");
  await answerDialog(page, { title: "Car park", metadata: 'team: facilities\nfloors: 3\ncode: "007"' });
  await choose(page, "Replace", file("new.txt", "Visitors park on level 4."));
  await see(page.locator(".chunks"), "level 4");
  const { title, given_metadata } = await service.call("GET", "bases/office/documents/north%2Fparking.txt");
  assert.deepEqual([title, given_metadata], ["Car park", { team: "facilities", floors: 3, code: "007" }]);
});

test("the prompt is set, and a backup of the base is restored beside it", async () => {
  await settings(page, "Prompt");
  await page.getByLabel("Role").fill("You are the help desk for {{base}}.");
  await press(page, "Save");
  await see(page, "Saved");

  await settings(page, "Backups");
  const buffer = await downloaded(page, "Back up “office”");
  await page.getByLabel("Backup file").setInputFiles({ ...file("office.backup", ""), buffer });
  await press(page, "Restore");
  await see(page, "A base of this backup is already here.");
  await page.getByLabel("Under another name").fill("copy");
  await press(page, "Restore");
  await see(page, "“copy” was restored.");
  assert.equal((await service.call("GET", "bases/copy")).prompt.role, "You are the help desk for {{base}}.");
});
