// axe finds nothing serious in any view, and none is wider than the window. `TEST_SCREENSHOTS` names a folder for their pictures.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, PHONE, send, seriousFaults, signInAs, visit } from "./browser.js";
import { PASSWORD, startService } from "./service.js";

const QUESTION = "How often should the filter be replaced?";
const SETTINGS = "models users keys widget audit backups base members prompt sources schedule reindex".split(
  " ",
);

/** Each place, and what is clicked there to open a dialog. */
const VIEWS = [
  ["documents", ".row .square"],
  ["documents/pump-manual.pdf", ".chunks .button:nth-of-type(2)"],
  ["insights/overview"],
  ["insights/log"],
  ["insights/curated", "main .primary"],
  ["insights/corrections"],
  ...SETTINGS.map((name) => [
    `settings/${name}`,
    /models|users|keys|widget|members/.test(name) && "main .primary",
  ]),
];

const service = await startService();
await furnish();

/** Gives every view something to show. */
async function furnish() {
  const inBase = (method, route, body) => service.call(method, `bases/office/${route}`, body);
  await service.addBase("office", { "hr/leave": "Leave is 25 days a year." });
  await service.addTexts("office", { "hr/bonus": "The bonus is paid in March." }, { readers: ["group:hr"] });
  await service.addFile("office", "samples/pump-manual.pdf");
  await service.addFile("office", "tests/files/locked.pdf");
  await service.call("POST", "users", { name: "operator", password: PASSWORD, admin: true });
  await service.addMember("office", "clerk", "read", ["hr"]);
  await service.call("POST", "keys", {
    name: "intranet",
    level: "read",
    bases: ["office"],
    origins: ["https://intranet.example"],
  });
  service.write("wifi.txt", "The guest network is called Harbour.");
  await inBase("PUT", "sources/shared", { type: "folder", path: service.folder });
  await service.run("bases/office/sync");
  await inBase("POST", "ask", { question: "Can I bring my dog?" });
  const { asked_id } = await inBase("POST", "ask", { question: QUESTION });
  await inBase("PUT", `asked/${asked_id}/feedback`, { vote: "down", comment: "It is three months now." });
  await inBase("POST", `asked/${asked_id}/label`);
  await inBase("POST", "curated", {
    phrasings: ["How much leave do I get?"],
    answer: "25 days.",
    rests_on: ["hr/leave"],
  });
  const { chunks } = await inBase("GET", "documents/hr%2Fleave/chunks");
  await inBase("PATCH", `documents/hr%2Fleave/chunks/${chunks[0].id}`, { text: "Leave is 26 days a year." });
  await service.addTexts("office", { "hr/leave": "Holidays are agreed with the team." });
}

async function checkEveryView(look, options) {
  const [page, faults] = [await visit(`${service.url}/#/office/chat`, options), []];
  async function check(name, ready = "main:not([inert])") {
    await page.locator(ready).first().waitFor();
    faults.push(...(await seriousFaults(page)).map((fault) => `${name}: ${fault}`));
    if (await page.locator("main").evaluate((main) => main.scrollWidth > main.clientWidth))
      faults.push(`${name} is too wide`);
    const folder = process.env.TEST_SCREENSHOTS;
    if (folder) await page.screenshot({ path: `${folder}/${look} ${name.replace("/", " ")}.png` });
  }

  await check("sign-in", "[name=password]");
  await signInAs(page, "operator");
  await check("chat", ".suggestions button");
  await send(page, "Who won the chess championship in 1972?");
  const turn = await send(page, QUESTION);
  await check("answer");
  await turn.locator("button.mark").first().click();
  await check("source", ".sheet");
  await page.keyboard.press("Escape");
  await page.locator(".panel").waitFor({ state: "hidden" });
  await open(page, "#/office/search?q=filter&expect=hr/leave");
  await check("search", ".hit");
  await open(page, "#/office/evaluation");
  await check("evaluation", ".bar");
  await open(page, "#/~/account");
  await check("account");
  for (const [place, opener] of VIEWS) {
    await open(page, `#/office/${place}`);
    await check(place);
    if (!opener) continue;
    await page.locator(opener).first().click();
    await check(`${place} dialog`, "dialog");
  }
  await page.close();
  assert.deepEqual(faults, []);
}

test("in English and light, on a desk", () => checkEveryView("en", {}));

test("in Chinese and dark, on a phone", () =>
  checkEveryView("zh", { ...PHONE, locale: "zh-CN", colorScheme: "dark" }));
