// Writes web/api/types.d.ts from the OpenAPI description that a build of Lorebase serves.
// With --check it writes nothing, and fails if the file differs.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { compile } from "json-schema-to-typescript";
import { format, resolveConfig } from "prettier";

const FILE = join(import.meta.dirname, "../web/api/types.d.ts");
const COMMAND = "npm run api-types -- target/release/lorebase";

async function description(program) {
  // An empty folder and environment keep the developer's own settings out.
  const cwd = mkdtempSync(join(tmpdir(), "lorebase-"));
  const service = spawn(resolve(program), ["serve", "--listen", "127.0.0.1:0"], {
    cwd,
    env: { HOME: cwd },
    stdio: ["ignore", "ignore", "pipe"],
    timeout: 60_000,
  });
  try {
    await once(service, "spawn");
    const log = [];
    for await (const line of createInterface(service.stderr)) {
      const url = line.match(/http:\/\/127\.0\.0\.1:\d+/);
      if (url) return await (await fetch(`${url[0]}/openapi.json`)).json();
      log.push(line);
    }
    throw new Error(`${program} did not start:\n${log.join("\n")}`);
  } finally {
    if (service.kill("SIGKILL")) await once(service, "exit");
    rmSync(cwd, { recursive: true });
  }
}

function bare(key, value) {
  // Without the prose, a reworded doc comment is no drift.
  if (key === "description" && typeof value === "string") return undefined;
  // Anything beside a $ref would make the generator copy the type under a numbered name.
  return value?.$ref ? { $ref: value.$ref } : value;
}

async function declarations({ components }) {
  // A dot marks the schemas of the OpenAI and Dify routes, which the page does not call.
  const names = Object.keys(components.schemas).filter((name) => !name.includes("."));
  const root = { components, anyOf: names.map((name) => ({ $ref: `#/components/schemas/${name}` })) };
  for (const name of names) components.schemas[name].title = name;
  const types = await compile(JSON.parse(JSON.stringify(root), bare), "AnySchema", {
    additionalProperties: false,
    bannerComment: "",
    format: false,
  });
  // A namespace, since Document, Text and Report are also the browser's.
  const source = `// Generated from /openapi.json by \`${COMMAND}\`. Do not edit.

declare namespace Api {
${types.replace(/^export type AnySchema = .*\n/m, "").replace(/^export /gm, "")}
}`;
  return format(source, { ...(await resolveConfig(FILE)), filepath: FILE });
}

const { values, positionals } = parseArgs({
  options: { check: { type: "boolean" } },
  allowPositionals: true,
});
if (positionals.length !== 1) {
  console.error("usage: npm run api-types -- [--check] <the lorebase program>");
  process.exit(2);
}
const types = await declarations(await description(positionals[0]));
if (!values.check) {
  writeFileSync(FILE, types);
} else if (spawnSync("diff", ["-u", FILE, "-"], { input: types, stdio: ["pipe", 1, 2] }).status !== 0) {
  console.error(`web/api/types.d.ts differs from the API's description. Run: ${COMMAND}`);
  process.exitCode = 1;
}
