// Chromium on the service that tests/it/page started, with a watch for what must never happen.

import assert from "node:assert/strict";
import { after, afterEach } from "node:test";
import { chromium } from "playwright-core";

export const { TEST_SERVICE: service, TEST_KEY: key, TEST_FOLDER: folder } = process.env;

const browser = await chromium.launch({
  executablePath: process.env.TEST_CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
const mishaps = [];

after(() => browser.close());
afterEach(() => assert.deepEqual(mishaps.splice(0), []));

/** A new visitor's tab. A script's error, a refusal by the policy, an alert or an outside request fails the test. */
export async function visit(options = {}) {
  const context = await browser.newContext({
    locale: "en-US",
    viewport: { width: 1280, height: 800 },
    ...options,
  });
  // This only keeps a broken test from hanging; the first use of a model may download it.
  context.setDefaultTimeout(Number(process.env.TEST_PATIENCE_MS ?? 300_000));
  context.on("weberror", (error) => mishaps.push(error.error().stack));
  context.on("dialog", (dialog) => {
    mishaps.push(`a script ran: ${dialog.message()}`);
    dialog.dismiss();
  });
  context.on(
    "console",
    (message) => /Content Security|Trusted/.test(message.text()) && mishaps.push(message.text()),
  );
  context.on("request", (request) => {
    const url = request.url();
    if (url.startsWith("http") && !url.startsWith(`${service}/`)) mishaps.push(`a request went to ${url}`);
  });
  const page = await context.newPage();
  await page.goto(service);
  return page;
}

export async function signIn(page, secret = key) {
  await page.locator("[name=key]").fill(secret);
  await page.keyboard.press("Enter");
}

/** Waits for a view that is loading: until then, locators would find their matches in the one before. */
export async function settle(page) {
  // A link's `hashchange` comes in a task of its own.
  await page.evaluate(() => new Promise((resolve) => setTimeout(resolve)));
  await page.locator("main:not([inert])").waitFor();
}

async function clickAndSettle(control) {
  await control.click();
  await settle(control.page());
}

export const press = (within, name) => clickAndSettle(within.getByRole("button", { name, exact: true }));

export const follow = (within, name) =>
  clickAndSettle(within.getByRole("link", { name, exact: true }).first());

export const see = (within, text) => within.getByText(text).first().waitFor();

export const rowOf = (page, text) => page.locator(".row", { hasText: text });

/** Fills in the open dialog by its fields' names, submits it, and waits until it has closed. */
export async function answerDialog(page, values = {}) {
  const dialog = page.getByRole("dialog");
  for (const [name, value] of Object.entries(values)) {
    const control = dialog.locator(`[name="${name}"]`);
    const isChoice = await control.evaluate((element) => element.matches("select"));
    await (isChoice ? control.selectOption(value) : control.fill(value));
  }
  await dialog.locator(".primary").click();
  await dialog.waitFor({ state: "detached" });
}

/** Presses a button that opens the chooser of files. */
export async function choose(page, name, files, within = page) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(within, name)]);
  await chooser.setFiles(files);
}

export const file = (name, text) => ({ name, mimeType: "text/html", buffer: Buffer.from(text) });

/** Signs in, and makes a base on the quicker models. */
export async function startWithBase(page, name) {
  await signIn(page);
  await press(page, "New base");
  await answerDialog(page, { name, profile: "english" });
  await page.waitForURL(`**/#/${name}/documents`);
  await settle(page);
  await page.locator("main:focus").waitFor();
}
