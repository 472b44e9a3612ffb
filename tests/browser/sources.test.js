// Sources of every type are added in the page. Each test goes on from the one before.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  answerDialog,
  ask,
  fillDialog,
  open,
  press,
  rowOf,
  see,
  seriousFaults,
  visitWithKey,
} from "./browser.js";
import { deadAddress, serve } from "./loopback.js";
import { startService } from "./service.js";

const COOKIE = "session=4711";
const PAGES = {
  "/help/": '<title>Help</title><p>Welcome to the help desk.</p><a href="parking">Parking</a>',
  "/help/parking": "<title>Parking</title><p>Visitors park on level 2.</p>",
};

const site = await serve(({ url, headers }, response) => {
  const status = headers.cookie === COOKIE ? 200 : 401;
  response.writeHead(PAGES[url] ? status : 404, { "content-type": "text/html" }).end(PAGES[url]);
});
const dead = await deadAddress();
const service = await startService({
  SOURCES__ALLOWED_HOSTS: [site, dead].map((url) => new URL(url).host).join(),
});
await service.addBase("office");
const page = await visitWithKey(`${service.url}/#/office/settings/sources`);
const dialog = page.getByRole("dialog");
const stored = async (name) =>
  (await service.call("GET", "bases/office/sources")).sources.find((one) => one.name === name);

async function preview(values, outcome) {
  await fillDialog(page, values);
  await press(dialog, "Test and preview");
  await see(dialog.getByRole("status"), outcome);
}

test("a test says what is wrong, then previews what would be taken, and stores nothing", async () => {
  await press(page, "Add a source");
  await preview({ type: "site", name: "help", start: `${dead}/help/` }, "The source could not be read.");
  await preview({ start: `${site}/help/` }, "did not accept the credentials");
  await preview({ headers: `Cookie: ${COOKIE}` }, "A sync would take 2 documents.");
  await see(dialog.locator(".preview"), /parking/i);
  assert.deepEqual(await seriousFaults(page), []);
  assert.equal(await stored("help"), undefined);
  await answerDialog(page);
});

test("an edit shows no credentials, and keeps them", async () => {
  await press(rowOf(page, "help"), "Edit");
  assert.equal(await dialog.locator("[name=headers]").inputValue(), "");
  await answerDialog(page);
  await press(page, "Sync now");
  await see(rowOf(page, "Added 2"), "Done");
});

test("a citation links to the original, and only to a web address", async () => {
  const original = page.getByRole("link", { name: "Open the original" });
  await (await ask(page, "Where do visitors park?")).locator("button.mark").first().click();
  assert.equal(await original.getAttribute("href"), `${site}/help/parking`);

  await service.addTexts(
    "office",
    { tea: "Tea is free." },
    { metadata: { source_url: "javascript:alert(1)" } },
  );
  await open(page, "#/office/documents/tea");
  await see(page, "Tea is free.");
  assert.equal(await original.count(), 0);
});

test("stored credentials can be forgotten, and the next sync says what is missing", async () => {
  await open(page, "#/office/settings/sources");
  await press(rowOf(page, "help"), "Edit");
  await answerDialog(page, { forget: true });
  await press(page, "Sync now");
  await see(page, "did not accept the credentials");
  await see(rowOf(page, "Web site"), "2 documents");
});

// Saving connects to nothing.
test("every type is saved as it was filled in, and again unchanged after an edit", async () => {
  const [bucket, keys] = [
    { bucket: "files", endpoint: site },
    { access_key: "id", secret_key: "secret" },
  ];
  const login = { user: "clerk", password: "secret" };
  const forms = {
    folder: [{ path: service.folder }, {}],
    web: [{ sitemap: `${site}/sitemap.xml` }, {}],
    site: [{ start: `${site}/help/` }, {}],
    s3: [{ ...bucket, region: "eu-west-1" }, keys],
    oss: [bucket, keys],
    cos: [{ ...bucket, endpoint: "https://cos.example" }, keys],
    webdav: [{ url: `${site}/dav/` }, login],
    git: [{ url: `${site}/handbook.git`, branch: "main" }, login],
    imap: [{ host: "127.0.0.1", port: new URL(dead).port, security: "none", folders: "INBOX" }, login],
    confluence: [{ url: `${site}/wiki`, spaces: "HR", attachments: false }, { token: "secret" }],
    feishu: [{ spaces: "7001" }, { app_id: "id", app_secret: "secret" }],
    onedrive: [
      { tenant: "tenant", drive: "drive" },
      { client_id: "id", client_secret: "secret" },
    ],
    google_drive: [
      { folder: "folder" },
      { client_id: "id", client_secret: "secret", refresh_token: "secret" },
    ],
  };
  for (const [type, [fields, credentials]] of Object.entries(forms)) {
    await press(page, "Add a source");
    assert.equal(await dialog.locator("[name=type] option").count(), Object.keys(forms).length);
    await answerDialog(page, { type, name: `my-${type}`, ...fields, ...credentials });
    const source = await stored(`my-${type}`);
    for (const [name, value] of Object.entries({ type, ...fields }))
      assert.equal(String(source[name]), String(value), name);
    assert.deepEqual(source.credentials_set.toSorted(), Object.keys(credentials).sort());
    await press(page.locator(".row", { has: page.getByText(`my-${type}`, { exact: true }) }), "Edit");
    await answerDialog(page);
    assert.deepEqual(await stored(`my-${type}`), source);
  }
});
