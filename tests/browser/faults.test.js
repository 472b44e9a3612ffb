// The page says what is so, asks before it destroys, loses no work, and speaks plainly.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, test } from "node:test";
import {
  answerDialog,
  ask,
  choose,
  file,
  follow,
  open,
  press,
  rowOf,
  see,
  send,
  settings,
  settle,
  signIn,
  visit,
  visitAs,
  visitWithKey,
} from "./browser.js";
import { chatDouble } from "./chat-double.js";
import { deadAddress } from "./loopback.js";
import { MISTAKES } from "./mistakes.js";
import { startService } from "./service.js";

const PARKING = "Where do visitors park?";
const BROKEN = "%PDF-1.4 and no more";

const service = await startService({ OCR: "off", LIMITS__QUERY_CHARS: "200" });
const [page, chat] = [await visitWithKey(service.url), await chatDouble()];
const dialog = page.getByRole("dialog");

/** Opens a view of a new base. */
async function openBase(name, view, texts = { parking: "Visitors park on level 2." }) {
  await service.addBase(name, texts);
  await open(page, `#/${name}/${view}`);
}

/** As when the user comes back from another window. */
const lookAgain = () => page.evaluate(() => dispatchEvent(new Event("focus")));

/** A source of this name, in the base of this name. */
async function followFolder(name, files) {
  Object.entries(files).forEach(([path, text]) => service.write(`${name}/${path}`, text));
  await service.call("PUT", `bases/${name}/sources/${name}`, {
    type: "folder",
    path: join(service.folder, name),
  });
}

describe("it says what is so", () => {
  test("documents are not called ready if one was partly read or failed", async () => {
    await openBase("partly", "documents", null);
    await choose(page, "Choose files", "tests/files/half-scanned.pdf");
    await see(page, "Some documents were only partly read.");
    await see(page, "OCR is switched off in the service's settings.");
    await choose(page, "Choose files", file("broken.pdf", BROKEN));
    await see(page, "1 document could not be read.");
    assert.doesNotMatch(await page.locator("main").innerText(), /are ready|Tesseract/);
  });

  test("a failed replacement says what still answers, and a deleted document that it is gone", async () => {
    await openBase("gone", "documents/parking");
    await choose(page, "Replace", file("broken.pdf", BROKEN));
    await see(page, "The earlier version of this document still answers.");
    await service.call("DELETE", "bases/gone/documents/parking");
    await lookAgain();
    await see(page, "This document has been deleted");
    assert.equal(await page.locator("main .badge").count(), 0);
  });

  test("a sync that someone else started is counted, and its failures show", async () => {
    await service.addBase("synced");
    await followFolder("synced", { "wifi.txt": "The guest network is Harbour.", "broken.pdf": BROKEN });
    await open(page, "#/synced/settings/sources");
    await see(page, "0 documents");
    await service.run("bases/synced/sync");
    await lookAgain();
    await see(page, "2 documents");
    await see(rowOf(page, "Failed 1"), "Done, with failures");
  });

  test("a document is explained by its title", async () => {
    await service.addTexts("synced", { "policy-7": "Visitors park on level 2." }, { title: "Car park" });
    await open(page, "#/synced/search?q=visitors&expect=car+park");
    await see(page, "It was found: it is hit 1.");
  });
});

describe("it asks before it destroys", () => {
  test("a taken name overwrites no model and no source", async () => {
    await service.call("PUT", "chat-models/double", { url: chat.url, model: "double" });
    await open(page, "#/synced/settings/models");
    await press(page, "Connect a chat model");
    await answerDialog(page, { name: "double" }, "This name is taken.");
    await service.call("DELETE", "chat-models/double");
    await settings(page, "Sources");
    await press(page, "Add a source");
    await answerDialog(page, { name: "synced", path: service.folder }, "This name is taken.");
  });

  test("a dialog forgets a cancelled choice, and does not outlive its view", async () => {
    const keep = dialog.getByRole("checkbox");
    await press(page, "Delete “synced”");
    await keep.uncheck();
    await press(page, "Cancel");
    await press(page, "Delete “synced”");
    assert.ok(await keep.isChecked());
    await page.goBack();
    await dialog.waitFor({ state: "detached" });
  });

  test("deleting an archive mentions its members", async () => {
    await service.addBase("packed");
    await service.addFile(
      "packed",
      "notes.tar",
      execFileSync("tar", ["-c", "-C", service.folder, "synced/wifi.txt"]),
    );
    await open(page, "#/packed/documents");
    await press(page, "Delete “notes.tar”");
    await see(dialog, "This is an archive.");
    await answerDialog(page);
    assert.deepEqual((await service.call("GET", "bases/packed/documents")).documents, []);
  });

  test("a labelled question leads to each of its documents, and is deleted only when confirmed", async () => {
    await service.addBase("labelled", {
      north: "Visitors park on level 2.",
      south: "Guests park in the yard.",
    });
    await service.call("PATCH", "bases/labelled/questions", {
      question: PARKING,
      relevant: { north: 1, south: 1 },
    });
    await open(page, "#/labelled/evaluation");
    await see(page, "Measured on 1 question");
    await follow(page, "south");
    await see(page, "It was found: it is hit 2.");
    await follow(page, "Evaluation");
    await press(page, `Delete “${PARKING}”`);
    await answerDialog(page);
    await see(page, "No labelled questions yet");
  });
});

describe("things can be found", () => {
  test("new rows come first, a file's name finds it, and Back returns to the place in the list", async () => {
    const notes = Array.from({ length: 70 }, (_, at) => [`note-${at}`, `Note ${at}.`]);
    await service.addBase("many", Object.fromEntries(notes));
    await service.addFile("many", "samples/pump-manual.pdf");
    await open(page, "#/many/documents");
    assert.match(await page.locator(".row").first().innerText(), /pump-manual/);
    await press(page, "Next");
    await page.getByRole("link", { name: "note-0", exact: true }).scrollIntoViewIfNeeded();
    const scrolled = () =>
      page
        .locator("main")
        .evaluate((main) => new Promise((resolve) => requestAnimationFrame(() => resolve(main.scrollTop))));
    const before = await scrolled();
    await follow(page, "note-0");
    await page.goBack();
    await see(page, "note-1");
    await settle(page);
    assert.ok(before > 0);
    assert.equal(await scrolled(), before);

    await page.getByRole("searchbox").fill("pump-manual");
    await page.locator(".row:only-child", { hasText: "PX-200" }).waitFor();
  });

  test("uploads that fail out of sight are announced, and are all tried again", async () => {
    await openBase("unseen", "documents");
    // A double of a network that fails.
    let cut;
    const isCut = new Promise((resolve) => (cut = resolve));
    await page.route(/unseen\/documents$/, (route) => isCut.then(() => route.abort()), { times: 2 });
    await choose(page, "Choose files", [file("a.txt", "Tea is free."), file("b.txt", "Coffee is not.")]);
    await see(page, "Uploading b.txt");
    await follow(page, "Search");
    cut();
    await page.locator(".toasts").getByRole("link", { name: "See why" }).click();
    await press(page, "Try all again");
    await page.getByRole("button", { name: "Ready 3" }).waitFor();
  });

  test("a new key says what it can take, and its secret is in sight and can be copied", async () => {
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await settings(page, "Keys");
    await press(page, "New key");
    await see(dialog, "can download and export every document");
    await answerDialog(page, { name: "script" });
    await press(dialog, "Copy");
    await see(dialog, "Copied");
    assert.equal(
      await page.evaluate(() => navigator.clipboard.readText()),
      await page.locator("[name=secret]").inputValue(),
    );
    await press(dialog, "Close");
  });

  test("quiet runs push no change out of the history", async () => {
    for (let run = 0; run < 11; run += 1) await service.run("bases/synced/sync");
    await open(page, "#/synced/settings/sources");
    await see(page, "Added 1");
  });
});

describe("no work is lost", () => {
  test("a draft and an answer under way outlast a change of view and of language", async () => {
    await service.call("PUT", "chat-models/default", { url: chat.url, model: "double" });
    await openBase("talks", "chat");
    chat.script = [{ text: "Visitors park on level 2 [1]. That is ", hangs: true }];
    await page.getByRole("textbox").fill(PARKING);
    await page.getByRole("button", { name: "Send" }).dblclick();
    await see(page.locator(".prose"), "Visitors park");
    await page.getByRole("textbox").fill("And bicycles?");
    await follow(page, "Documents");
    await follow(page, "Chat");
    await press(page, "中文");
    await see(page.locator(".prose"), "Visitors park");
    assert.equal(await page.getByRole("textbox").inputValue(), "And bicycles?");
    chat.finish();
    await see(page, "由模型");
    await press(page, "English");
    await service.call("DELETE", "chat-models/default");
  });

  test("a question over the limit stays in the box", async () => {
    const long = PARKING.repeat(10);
    await see(await ask(page, long), "This question is too long.");
    assert.equal(await page.getByRole("textbox").inputValue(), long);
  });

  test("a continued conversation moves up", async () => {
    const first = page.locator(".conversations > :first-child");
    await ask(page, "Is there a car park?");
    await see(first, "Is there a car park?");
    await follow(page, PARKING);
    await send(page, "Which level is for visitors?");
    await see(first, PARKING);
  });
});

describe("messages are plain", () => {
  test("a cause is told in the reader's language, and only an administrator is sent to the settings", async () => {
    await service.call("PUT", "chat-models/default", { url: `${await deadAddress()}/v1`, model: "absent" });
    await service.addMember("talks", "clerk", "read");
    const reader = await visitAs(service, "clerk", { locale: "zh-CN" });
    const told = (await send(reader, PARKING)).locator(".notice");
    assert.match(await told.innerText(), /请联系管理员[^]*该地址没有响应/);
    assert.doesNotMatch(await told.innerText(), /os error|设置/);
    await reader.close();

    await follow(await ask(page, PARKING), "Chat models");
    await press(page, "Test");
    await see(page, "Nothing answers at that address.");
    await service.call("DELETE", "chat-models/default");
  });

  test("what is wrong with a field is told in the reader's language", async () => {
    const admin = await visit(service.url, { locale: "zh-CN" });
    await admin.getByText("使用密钥").click();
    await signIn(admin);
    await admin.locator(".views").waitFor();
    const told = (request) =>
      admin.evaluate(async ([method, route, body]) => {
        const [{ call }, { errorNotice }] = await Promise.all(
          ["api/client.js", "ui/feedback.js"].map((name) => import(`/web/${name}`)),
        );
        const notice = await call(method, route, body).then(() => null, errorNotice);
        return notice?.querySelector("p").textContent ?? "accepted";
      }, request);
    await service.addBase("forms", { rules: "No dogs." });
    for (const [expected, ...request] of MISTAKES) assert.match(await told(request), expected);
    await admin.close();
  });

  test("a clash of names and a deleted file of a source each have a button, and name no parameter", async () => {
    await service.call("DELETE", "bases/synced/documents/synced%2Fwifi.txt");
    await open(page, "#/synced/settings/sources");
    await press(page, "Sync now");
    await rowOf(page, "Skipped 1").getByText("Documents", { exact: true }).click();
    assert.doesNotMatch(await page.locator("main").innerText(), /restore_deleted/);
    await press(page, "Bring them back");
    await see(page.locator(".card", { hasText: "Recent runs" }).locator(".row").first(), "Added 1");

    await follow(page, "Documents");
    await choose(page, "Choose files", file("policy-7", "Visitors park on level 3."));
    await page.getByRole("button", { name: "Replace it" }).waitFor();
    assert.doesNotMatch(await page.locator("main").innerText(), /replace=true/);
  });
});

describe("smaller things", () => {
  test("a name with a quotation mark is kept, and can be replaced", async () => {
    const name = '27" monitor.txt';
    await openBase("small", "documents", { rules: "Our policy on making copies is strict." });
    await choose(page, "Choose files", file(name, "It has two inputs."));
    await see(rowOf(page, name), "Ready");
    await choose(page, "Choose files", file(name, "It has three inputs."));
    await press(page, "Replace it");
    await follow(page, name);
    await see(page, "three inputs");
  });

  test("after a delete, the next row has the focus", async () => {
    await follow(page, "Documents");
    await page.locator(".row").first().getByRole("button", { name: "Delete" }).click();
    await answerDialog(page);
    await page.locator(".row a:focus", { hasText: "rules" }).waitFor();
  });

  test("a search marks other forms of its words", async () => {
    await open(page, "#/small/search?q=policies+make+copy");
    await page.locator(".hit").waitFor();
    assert.deepEqual(await page.locator(".hit mark").allInnerTexts(), ["policy", "making", "copies"]);
  });

  test("a question whose document was deleted is no miss", async () => {
    await service.addTexts("small", { parking: "Visitors park on level 2." });
    for (const [question, id] of [
      [PARKING, "parking"],
      ["What is the policy on copies?", "rules"],
    ])
      await service.call("PATCH", "bases/small/questions", { question, relevant: { [id]: 1 } });
    await service.call("DELETE", "bases/small/documents/parking");
    await follow(page, "Evaluation");
    await see(page, "1 question was left out");
    assert.deepEqual(await page.locator(".bar b").allInnerTexts(), Array(12).fill("1.00"));
  });

  test("looking around leaves a key all of its rate", async () => {
    const { key } = await service.call("POST", "keys", {
      name: "slow",
      level: "read",
      requests_per_minute: 1,
    });
    const reader = await visit(`${service.url}/#/small/documents`);
    await reader.getByText("Use a key").click();
    await signIn(reader, key);
    await see(reader, "rules");
    await follow(reader, "Search");
    const turn = await ask(reader, "Hello!");
    assert.doesNotMatch(await turn.innerText(), /Too many requests/);
    await reader.close();
  });

  test("the next run is told in its own time zone", async () => {
    await service.call("PUT", "bases/small/schedule", { cron: "0 3 * * *", time_zone: "Asia/Shanghai" });
    await settings(page, "Schedule");
    await see(page, /3:00\sAM \(Asia\/Shanghai\)/);
  });
});

describe("a service that has died", () => {
  test("is not shown as if all were well", async () => {
    await follow(page, "Documents");
    await see(page.locator(".row"), "Ready");
    await service.kill();
    await lookAgain();
    await see(page.getByRole("alert"), "Lorebase cannot be reached.");
    assert.equal(await page.locator(".row .badge").isVisible(), false);
  });
});
