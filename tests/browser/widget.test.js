// The chat widget on other sites. Each test goes on from the one before.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  answerDialog,
  press,
  see,
  seriousFaults,
  settings,
  takeSecret,
  visit,
  visitWithKey,
} from "./browser.js";
import { prefixProxy, serve } from "./loopback.js";
import { startService } from "./service.js";

const proxy = await prefixProxy("/kb");
const service = await startService({ PUBLIC_URL: proxy.url });
proxy.target = service.url;
await service.addBase("handbook", { parking: "Visitors park on level 2." });
await service.addTexts("handbook", { bonus: "The bonus is paid in March." }, { readers: ["group:hr"] });

let tag = "";
const site = (_, response) =>
  response.setHeader("content-type", "text/html").end(
    `<!doctype html><html lang="en"><title>Intranet</title><link rel="icon" href="data:,">
    <style>html { font-size: 10px } body { letter-spacing: 9px } button { display: none }</style>
    <main><h1>Intranet</h1></main>${tag}`,
  );
const [allowed, refused] = [await serve(site), await serve(site)];
const admin = await visitWithKey(`${proxy.url}/#/handbook`);

async function askWidget(page, question) {
  await page.getByRole("dialog").locator("textarea").fill(question);
  await page.keyboard.press("Enter");
  const turn = page.locator(".turn", { hasText: question });
  await turn.locator("[aria-busy=false]").waitFor();
  return turn;
}

async function openWidget(label, options) {
  const page = await visit(allowed, options);
  await page.getByRole("button", { name: label }).click();
  return page;
}

test("an administrator makes a widget, and gets its script tag", async () => {
  await settings(admin, "Widget");
  await press(admin, "New widget");
  await answerDialog(admin, { name: "intranet", origins: `${allowed}/news/index.html` });
  tag = await takeSecret(admin);
  assert.ok(tag.startsWith(`<script type="module" src="${proxy.url}/web/widget.js" data-key="lbp_`), tag);
  await see(admin.locator(".row"), `${allowed} · handbook · 60 requests a minute`);
});

test("on an allowed site a visitor asks, reads the source and votes, and gets nothing that names readers", async () => {
  const page = await openWidget("Ask a question");
  await see(page, "kept for 90 days");
  const turn = await askWidget(page, "Where do visitors park?");
  await turn.getByRole("button", { name: "Source 1" }).click();
  await see(turn.locator("mark"), "Visitors park on level 2.");
  await turn.getByRole("button", { name: "Good answer" }).click();
  await see(turn, "Anything to add?");
  const [{ way, vote }] = (await service.call("GET", "bases/handbook/asked")).asked;
  assert.deepEqual([way, vote], ["widget", "up"]);
  assert.equal(await turn.evaluate((element) => getComputedStyle(element).letterSpacing), "normal");
  assert.deepEqual(await seriousFaults(page), []);

  await page.getByRole("button", { name: "New chat" }).click();
  await see(await askWidget(page, "When is the bonus paid?"), "The documents do not answer this.");
  await page.keyboard.press("Escape");
  await page.locator(".launcher:focus").waitFor();
  assert.deepEqual(proxy.strays, []);
  await page.close();
});

test("each visitor has a secret of its own, and the widget fits a phone in Chinese", async () => {
  const phone = { locale: "zh-CN", viewport: { width: 360, height: 640 } };
  const pages = [await openWidget("去提问", phone), await openWidget("去提问", phone)];
  const secrets = new Set();
  for (const page of pages) {
    const [request] = await Promise.all([
      page.waitForRequest(/ask$/),
      askWidget(page, "Where do visitors park?"),
    ]);
    secrets.add(await request.headerValue("x-lorebase-visitor"));
    const { x, y, width, height } = await page.getByRole("dialog").boundingBox();
    assert.ok(x >= 0 && y >= 0 && x + width <= 360 && y + height <= 640);
    await page.close();
  }
  assert.equal(secrets.size, 2);
});

test("on another site, and once its key is revoked, no widget is shown", async () => {
  async function assertAbsent(address) {
    const page = await visit("about:blank");
    const told = page.waitForEvent("console", (message) => message.text().includes("no widget is shown"));
    await page.goto(address);
    await told;
    assert.equal(await page.locator("lorebase-widget").count(), 0);
    await page.close();
  }
  await assertAbsent(refused);
  await press(admin, "Revoke");
  await answerDialog(admin);
  await assertAbsent(allowed);
});
