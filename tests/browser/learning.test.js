// A reader asks and votes, and the base's administrator learns from it. Each test goes on from the one before.

import assert from "node:assert/strict";
import { test } from "node:test";
import { answerDialog, ask, downloaded, follow, press, rowOf, see, settings, visitAs } from "./browser.js";
import { startService } from "./service.js";

const [GAP, PARKING] = ["Can I bring my dog to the office?", "Where do visitors park?"];

const service = await startService();
await service.addBase("handbook", {
  parking: "Visitors park on level 2.",
  printer: "The printer takes A4 paper from the upper tray.",
  canteen: "# Lunch\n\nThe canteen serves lunch from noon.\n\n# Coffee\n\nCoffee costs two euros a cup.",
});
await service.addMember("handbook", "clerk", "read");
await service.addMember("handbook", "keeper", "admin");
const [clerk, keeper] = [await visitAs(service, "clerk"), await visitAs(service, "keeper")];
const cardOf = (title) => keeper.locator(".card", { has: keeper.getByRole("heading", { name: title }) });

async function insights(section) {
  await follow(keeper, "Insights");
  await follow(keeper, section);
}

test("a reader is told that questions are kept, and votes with a comment", async () => {
  await see(clerk, "Questions and answers are kept for 90 days");
  for (const wording of [GAP, "May I bring my dog to the office?"])
    await see(await ask(clerk, wording), "The documents do not answer this. Try other words.");

  let turn = await ask(clerk, "When does the canteen serve lunch?");
  await press(turn, "Good answer");
  await see(turn, "Anything to add?");
  turn = await ask(clerk, PARKING);
  await press(turn, "Bad answer");
  await turn.getByLabel("What was wrong?").fill("Level 2 is <b>closed</b>.");
  await press(turn, "Send comment");
  await see(turn, "Thank you.");
  await clerk.reload();
  await turn.getByRole("button", { name: "Bad answer", pressed: true }).waitFor();
});

test("insights count the questions, and list gaps, votes and citations", async () => {
  await insights("Overview");
  assert.deepEqual(await keeper.locator(".totals b").allInnerTexts(), ["2", "2", "0"]);
  assert.notEqual(await keeper.locator(".days g").count(), 0);
  await see(cardOf("Gaps"), "2 times");
  await see(cardOf("Answers voted down"), "Level 2 is <b>closed</b>.");
  await see(cardOf("Most cited"), "parking");
  await see(cardOf("Never cited"), "printer");
});

test("a gap becomes a curated answer, which is cited as such", async () => {
  await press(cardOf("Gaps"), "Write an answer");
  assert.equal((await keeper.locator("[name=phrasings]").inputValue()).split("\n").length, 2);
  await answerDialog(keeper, { answer: "Dogs are welcome on Fridays." });
  const turn = await ask(clerk, GAP);
  await see(turn, "Dogs are welcome on Fridays.");
  await see(turn.locator(".source").first(), "Curated answer");
});

test("a vote leads to a curated answer, which is flagged when its document changes", async () => {
  await press(cardOf("Answers voted down"), "Write an answer");
  assert.ok(await keeper.getByRole("checkbox", { name: "parking" }).isChecked());
  await answerDialog(keeper, { answer: "Visitors park across the street." });
  await see(await ask(clerk, PARKING), "across the street");

  await service.addTexts("handbook", { parking: "Visitors park on level 5." });
  await insights("Curated answers");
  const curated = rowOf(keeper, PARKING);
  await see(curated, "“parking” has changed");
  await press(curated, "Review");
  await answerDialog(keeper);
  assert.doesNotMatch(await curated.innerText(), /Needs review/);
  await press(curated, `Delete “${PARKING}”`);
  await answerDialog(keeper);
  await see(await ask(clerk, PARKING), "level 5");
});

test("the log is filtered and exported, and a good answer is labelled in one click", async () => {
  await insights("Question log");
  await keeper.getByLabel("Any vote").selectOption("up");
  await rowOf(keeper, PARKING).first().waitFor({ state: "detached" });
  await see(keeper.locator(".row"), /User clerk · Web page/);
  await press(keeper, "Keep as a labelled question");
  await see(keeper, "Kept for evaluation");
  const { questions } = await service.call("GET", "bases/handbook/questions");
  assert.deepEqual(
    questions.map(({ relevant }) => Object.keys(relevant)),
    [["canteen"]],
  );
  assert.match((await downloaded(keeper, "Export all as CSV")).toString(), /bring my dog/);
  await keeper.getByRole("button", { name: "Delete" }).click();
  await answerDialog(keeper);
  await see(keeper, "No question matches.");
});

test("an answer that starts from a restricted document starts with its readers", async () => {
  await service.addTexts("handbook", { bonus: "The bonus is paid in March." }, { readers: ["user:clerk"] });
  await ask(clerk, "When is the bonus paid?");
  await insights("Question log");
  await press(rowOf(keeper, "When is the bonus paid?"), "Write an answer");
  assert.equal(await keeper.locator("[name=answer]").inputValue(), "The bonus is paid in March.");
  await answerDialog(keeper);
  const { curated } = await service.call("GET", "bases/handbook/curated");
  assert.deepEqual(curated.find(({ answer }) => answer.includes("March")).readers, ["user:clerk"]);
});

test("a chunk is corrected or hidden, and a correction that loses its place says so", async () => {
  await service.addFile(
    "handbook",
    "hours.md",
    "# Desk\n\nThe desk opens at 8.\n\n# Gym\n\nThe gym opens at 6.",
  );
  await keeper.goto(`${service.url}/#/handbook/documents/hours.md`);
  const chunk = (text) => keeper.locator(".chunks li", { hasText: text });
  await press(chunk("opens at 8"), "Correct");
  await answerDialog(keeper, { text: "The desk opens at 9." });
  await chunk("opens at 9").waitFor();
  await see(await ask(clerk, "When does the desk open?"), "opens at 9");

  await press(chunk("opens at 6"), "Hide");
  await answerDialog(keeper);
  await chunk("opens at 6").waitFor({ state: "detached" });
  await press(rowOf(keeper, "Hidden"), "Undo");
  await answerDialog(keeper);
  await chunk("opens at 6").waitFor();

  await service.addFile("handbook", "hours.md", "# Gym\n\nThe gym opens at 6.");
  await insights("Corrections");
  await see(rowOf(keeper, "opens at 9"), "The new edition no longer has this text");
});

test("with the log switched off, the chat neither says that it is kept nor asks for votes", async () => {
  await settings(keeper, "General");
  await keeper.locator("[name=question_log_days]").fill("0");
  await press(keeper, "Save");
  await see(keeper, "Saved");
  const turn = await ask(clerk, PARKING);
  await see(turn, "level 5");
  assert.equal(await clerk.locator(".log-notice, [aria-label='Good answer']").count(), 0);
  await insights("Question log");
  await see(keeper, "This base keeps no questions.");
});
