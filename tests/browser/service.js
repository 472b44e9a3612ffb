// The real service, in a folder of its own, and calls that set the scene for a test.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { origins } from "./loopback.js";

export const KEY = "the-administrator's-key";
export const PASSWORD = "a long enough password";

/** `settings` are variables without their prefix. An empty one counts as unset. */
export async function startService(settings = {}) {
  const home = mkdtempSync(join(tmpdir(), "lorebase-"));
  const folder = join(home, "shared");
  mkdirSync(folder);
  const own = { API_KEY: KEY, SOURCES__ROOTS: folder, SOURCES__SETTLE_SECONDS: "0", ...settings };
  const env = Object.fromEntries([
    ...Object.entries(process.env).filter(([name]) => !/^(LOREBASE_|RUST_LOG)/.test(name)),
    ...Object.entries(own).map(([name, value]) => [`LOREBASE_${name}`, value]),
  ]);
  const child = spawn(resolve(process.env.TEST_PROGRAM), ["serve", "--listen", "127.0.0.1:0"], {
    cwd: home,
    env,
    stdio: ["ignore", "ignore", "pipe"],
  });
  // A file that fails before its first test ends with no `exit`.
  process.on("uncaughtExceptionMonitor", () => child.kill("SIGKILL"));
  process.on("exit", () => {
    child.kill("SIGKILL");
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });
  const url = await addressOf(child);
  origins.add(url);
  [child, child.stderr].forEach((handle) => handle.unref());

  async function call(method, route, body) {
    const isJson = body && !(body instanceof FormData);
    const reply = await fetch(`${url}/api/v1/${route}`, {
      method,
      headers: { authorization: `Bearer ${KEY}`, ...(isJson && { "content-type": "application/json" }) },
      body: isJson ? JSON.stringify(body) : body,
    });
    const text = await reply.text();
    assert.ok(reply.ok, `${method} ${route}: ${text}`);
    return text && JSON.parse(text);
  }

  /** Adds `{id: text}`, and waits until all is read. */
  const addTexts = (base, texts, fields) =>
    call("POST", `bases/${base}/documents?wait=true`, {
      documents: Object.entries(texts).map(([id, text]) => ({ id, text, ...fields })),
    });

  return {
    url,
    folder,
    call,
    addTexts,
    /** On the quicker models. */
    async addBase(name, texts) {
      await call("POST", "bases", { name, profile: "english" });
      if (texts) await addTexts(name, texts);
    },
    /** Without `content`, `name` is a path in the repository. */
    async addFile(base, name, content) {
      const form = new FormData();
      form.append("file", new Blob([content ?? readFileSync(name)]), content ? name : basename(name));
      return (await call("POST", `bases/${base}/documents?wait=true&replace=true`, form)).documents[0];
    },
    async addMember(base, name, level, groups = []) {
      await call("POST", "users", { name, password: PASSWORD, groups });
      await call("PUT", `bases/${base}/members/user:${name}`, { level });
    },
    /** Starts a job, and waits for its end. */
    async run(route, request = {}) {
      let job = await call("POST", route, request);
      while (!job.finished_at) {
        await setTimeout(50);
        job = await call("GET", `jobs/${job.id}`);
      }
      return job;
    },
    /** Into the folder that sources may follow. */
    write(name, text) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    },
    async kill() {
      child.ref();
      child.kill("SIGKILL");
      await once(child, "exit");
    },
  };
}

const addressOf = (child) =>
  new Promise((give, reject) => {
    const log = [];
    child.on("error", reject);
    child.on("close", () => reject(new Error(`the service did not start:\n${log.join("\n")}`)));
    createInterface(child.stderr).on("line", (line) => {
      const [, url] = /serving.*?(http:\/\/127\.0\.0\.1:\d+)/.exec(line) ?? [];
      if (url) give(url);
      log.push(line);
    });
  });
