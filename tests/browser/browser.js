// The browser, with a watch for what must never happen, and the steps that users take in it.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, afterEach } from "node:test";
import axe from "axe-core";
import { launch } from "./launch.js";
import { origins } from "./loopback.js";
import { KEY, PASSWORD } from "./service.js";

export const PHONE = { viewport: { width: 360, height: 700 }, hasTouch: true };

const browser = await launch();
const mishaps = [];

after(() => browser.close());
afterEach(() => assert.deepEqual(mishaps.splice(0), []));

/** A new visitor's tab. A script's error, a refusal by the policy, an alert or an outside request fails the test. */
export async function visit(address, options = {}) {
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
    if (url.startsWith("http") && !origins.has(new URL(url).origin)) mishaps.push(`a request went to ${url}`);
  });
  const page = await context.newPage();
  await page.goto(address);
  return page;
}

export async function signIn(page, secret = KEY) {
  await page.locator("[name=key]").fill(secret);
  await page.keyboard.press("Enter");
}

export async function signInAs(page, name, password = PASSWORD) {
  await page.locator("[name=name]").fill(name);
  await page.locator("[name=password]").fill(password);
  await page.keyboard.press("Enter");
}

async function visitSignedIn(address, options, enter) {
  const page = await visit(address, options);
  await enter(page);
  await page.locator(".views").waitFor();
  await settle(page);
  return page;
}

export const visitWithKey = (address, options) => visitSignedIn(address, options, signIn);

export const visitAs = ({ url }, name, options) =>
  visitSignedIn(url, options, (page) => signInAs(page, name));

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

export async function open(page, place) {
  await page.evaluate(
    (hash) =>
      new Promise((resolve) => {
        addEventListener("hashchange", () => resolve(), { once: true });
        if (location.hash === hash) dispatchEvent(new Event("hashchange"));
        else location.hash = hash;
      }),
    place,
  );
  await settle(page);
}

export async function settings(page, section) {
  await follow(page, "Settings");
  await follow(page, section);
}

/** Asks in the chat that is open, and returns the turn once it has ended. */
export async function send(page, question) {
  const turn = page.locator(".turn").nth(await page.locator(".turn").count());
  await page.locator(".composer textarea").fill(question);
  await page.keyboard.press("Enter");
  await turn.locator("[aria-busy=false]").waitFor();
  return turn;
}

export async function newChat(page) {
  await follow(page, "Chat");
  await press(page, "New chat");
}

export async function ask(page, question) {
  await newChat(page);
  return send(page, question);
}

export const see = (within, text) => within.getByText(text).first().waitFor();

export const rowOf = (page, text) => page.locator(".row", { hasText: text });

/** Fills in the open dialog by its fields' names. */
export async function fillDialog(page, values) {
  const dialog = page.getByRole("dialog");
  for (const [name, value] of Object.entries(values)) {
    const control = dialog.locator(`[name="${name}"]`);
    if (typeof value === "boolean") await control.setChecked(value);
    else if (await control.evaluate((element) => element.matches("select")))
      await control.selectOption(value);
    else await control.fill(value);
  }
}

/**
 * Fills in the open dialog, submits it, and waits until it has closed. With a `refusal`, it
 * waits for that, and cancels.
 */
export async function answerDialog(page, values = {}, refusal) {
  const dialog = page.locator("dialog:has(form)");
  await fillDialog(page, values);
  await dialog.locator(".primary").click();
  if (refusal) {
    await see(dialog, refusal);
    await press(dialog, "Cancel");
  }
  await dialog.waitFor({ state: "detached" });
  await settle(page);
}

/** Reads the secret that is shown once, and closes its dialog. */
export async function takeSecret(page) {
  const secret = await page.locator("[name=secret]").inputValue();
  await press(page.getByRole("dialog"), "Close");
  return secret;
}

/** The bytes of the file that this button gives. */
export async function downloaded(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, name)]);
  return readFile(await download.path());
}

/** What axe finds serious or critical. */
export async function seriousFaults(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(async () => {
    // Colours are judged as they end up.
    for (const animation of document.getAnimations())
      if (animation instanceof CSSTransition) animation.finish();
    return window.axe.run({ resultTypes: ["violations"], preload: false });
  });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id} in ${html}`));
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
  await page.locator("main:focus").waitFor();
}
