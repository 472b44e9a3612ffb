// One user's way from an empty service to a cited answer. Each test goes on from the one before.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  answerDialog,
  choose,
  file,
  follow,
  newChat,
  press,
  rowOf,
  see,
  signIn,
  startWithBase,
  visit,
} from "./browser.js";
import { chatDouble } from "./chat-double.js";
import { isFirefox } from "./launch.js";
import { startService } from "./service.js";

const QUESTION = "How often should the filter be replaced?";
const MARKUP = `<img src=x onerror=alert(1)>`;

const service = await startService();
const [page, chat] = await Promise.all([visit(service.url), chatDouble()]);
const [turn, panel] = [page.locator(".turn").last(), page.getByRole("complementary")];

async function ask(question, ...script) {
  // The double uses up its list, perhaps before `script` is read below.
  chat.script = [...script];
  await newChat(page);
  await see(page, "What would you like to know?");
  await page.getByRole("textbox").fill(question);
  await page.keyboard.press("Enter");
  if (!script.at(-1)?.hangs) await turn.locator("[aria-busy=false]").waitFor();
}

/** Whatever markup a user or a model wrote would have made one of these. */
const assertNoMarkup = async () =>
  assert.equal(
    await page
      .locator("body :is(script, img:not(.brand *), [onerror], [onload], [href^=javascript], object, embed)")
      .count(),
    0,
  );

test("a wrong key is refused, and the right one lets the user in", async () => {
  await signIn(page, "错误");
  await see(page, "This key is not accepted.");
  await startWithBase(page, "manuals");
});

test("a PDF is uploaded, and a citation opens it at its page with the quote marked", async () => {
  await choose(page, "Choose files", "samples/pump-manual.pdf");
  await see(page, "Your documents are ready.");
  await ask(QUESTION);
  await see(turn, "every six months");

  const mark = turn.getByRole("button", { name: "Source 1" }).first();
  await mark.press("Enter");
  assert.match(await panel.locator("mark").innerText(), /replaced every six months/);
  assert.match(await panel.locator("header p").innerText(), /^page 2\b/);
  await panel.getByRole("img", { name: "page 2" }).waitFor();
  assert.notEqual(await panel.locator(".sheet rect").count(), 0);

  await panel.press("Escape");
  assert.ok(await mark.evaluate((element) => element === document.activeElement));
});

test("a question that the documents do not answer is refused", async () => {
  await ask("Who won the chess championship in 1972?");
  await see(turn, "The documents do not answer this.");
});

test("a chat model is connected and tested", async () => {
  await follow(page, "Settings");
  await press(page, "Connect a chat model");
  await page.locator("dialog [name=preset]").selectOption("compatible");
  await page.locator("dialog [name=url]").fill(chat.url);
  await page.locator("dialog [name=model]").focus();
  await page.locator("datalist option[value=double]").waitFor({ state: "attached" });
  await answerDialog(page, { model: "double", extra_body: '{"seed": 1}' });
  await see(page, "Connected.");
});

test("an answer is Markdown, and an unsupported sentence stands out, also in the history", async () => {
  const invented = "The pump was designed in 1931 by Zebedee.";
  await ask(QUESTION, { text: `- The filter should be replaced **every six months** [1].\n- ${invented}` });
  for (const isReloaded of [false, true]) {
    if (isReloaded) await page.reload();
    assert.equal(await turn.locator("li strong").innerText(), "every six months");
    assert.deepEqual(await turn.locator(".prose .unsupported").allInnerTexts(), [invented]);
    await see(turn, "Written by the model");
  }
  await follow(page, "Who won the chess championship in 1972?");
  await see(turn, "The documents do not answer this.");
});

test("text shows as it streams, and stopping ends the model's call", async () => {
  await ask(QUESTION, { text: "The filter should be replaced as soon as the ", hangs: true });
  await see(turn, "The filter should be");
  await press(page, "Stop");
  await chat.closed;
  await see(turn, "Stopped.");
});

test("markup in a file's name, a document, a question and an answer stays text", async () => {
  const name = `${MARKUP}.txt`;
  await follow(page, "Documents");
  await choose(page, "Choose files", [
    file(name, `The vault code is 7731 ${MARKUP} and <script>alert(2)</script> is its sign.`),
    file("page.pdf", "<!doctype html><p>The cellar holds forty barrels.</p><script>alert(3)</script>"),
    file(
      "logo.svg",
      '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(4)"><text>Harbour logo</text></svg>',
    ),
  ]);
  await see(rowOf(page, name), "Ready");
  await assertNoMarkup();
  await follow(page, name);
  await see(page, "<script>alert(2)</script>");
  await assertNoMarkup();

  const picture = new URL("/pixel.png", chat.url);
  const text = `The vault code is 7731 [1].\n\n${MARKUP} <script>alert(5)</script> ![pixel](${picture}) [here](javascript:alert\`6\`)`;
  await ask(`What is the vault code? ${MARKUP}`, { text });
  await see(turn.locator(".prose"), `${MARKUP} <script>alert(5)</script>`);
  assert.deepEqual(await turn.locator(".prose a").allInnerTexts(), ["pixel"]);
  await turn.locator("button.mark").first().click();
  assert.equal(await panel.getByRole("heading").innerText(), name);
  await see(panel, "<script>alert(2)</script>");
  await assertNoMarkup();

  await follow(page, "Search");
  await page.getByRole("searchbox").fill("vault code");
  await page.keyboard.press("Enter");
  await see(page.locator(".hit"), "<script>alert(2)</script>");
  await assertNoMarkup();
});

const skip = isFirefox && "Playwright is told of no download by Firefox";
test("uploaded HTML and SVG are downloads", { skip }, async () => {
  for (const upload of ["page.pdf", "logo.svg"]) {
    await follow(page, "Documents");
    await rowOf(page, upload).getByRole("link").click();
    const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download")]);
    assert.equal(download.suggestedFilename(), upload);
  }
});

test("the policy would stop markup even if the page tried to use it", async () => {
  const other = await page.context().browser().newPage();
  await other.goto(page.url());
  await assert.rejects(
    other.evaluate((markup) => (document.body.innerHTML = markup), MARKUP),
    /TrustedHTML|Sink type mismatch/,
  );
  await other.close();
});

test("tool calls are listed with their results", async () => {
  await follow(page, "Settings");
  await follow(page, "General");
  await page.locator("[name=tools]").check();
  await press(page, "Save");
  await see(page, "Saved");
  const tool = { name: "calc_math", arguments: JSON.stringify({ expression: "128 * 56" }) };
  await ask("What is 128 times 56?", { tool }, { text: "It is 7168." });
  await turn.getByText("calc_math").click();
  assert.match(await turn.locator(".tool").innerText(), /128 \* 56[^]*7168/);
});
