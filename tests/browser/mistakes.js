// Requests that a form can make by mistake, in the base `forms`, each after what the page should say of it in Chinese.

import { deadAddress } from "./loopback.js";

const base = "bases/forms";
const document = `${base}/documents/rules`;
const password = "a long enough password";
const source = (spec) => ["PUT", `${base}/sources/far`, spec];
const dead = await deadAddress();
const chat = { url: `${dead}/v1` };
const login = { user: "clerk", password: "secret" };
const imap = { type: "imap", host: "127.0.0.1", credentials: login };

export const MISTAKES = [
  [/名称最多 \d+ 个字符/, "POST", "bases", { name: "two words" }],
  [/用户名最多 \d+ 个字符/, "POST", "users", { name: "two words", password }],
  [/密码须为 \d+ 到 \d+ 个字符/, "POST", "users", { name: "short", password: "abc" }],
  [/不要加“group:”/, "POST", "users", { name: "grouped", password, groups: ["group:hr"] }],
  [/请填写名称/, "POST", "keys", { name: " ", level: "read" }],
  [
    /“intranet”不是站点地址/,
    "POST",
    "keys",
    { name: "w", level: "read", bases: ["forms"], origins: ["intranet"] },
  ],
  [/无法识别“hr”/, "PATCH", document, { readers: ["hr"] }],
  [/日期请写成/, "PATCH", document, { valid_from: "next week" }],
  [/失效日期早于/, "PATCH", document, { valid_from: "2026-05-01", valid_until: "2026-04-01" }],
  [/“document_id”是保留名称/, "PATCH", document, { metadata: { document_id: "a" } }],
  [/“team”的值须为/, "PATCH", document, { metadata: { team: { name: "a" } } }],
  [/请缩短到 \d+ 个字符/, "PATCH", document, { title: "long ".repeat(1000) }],
  [/请填写 1 到 \d+ 种问法/, "POST", `${base}/curated`, { phrasings: ["?"], answer: "Yes." }],
  [/请填写内容/, "POST", `${base}/curated`, { phrasings: ["May dogs come?"], answer: "…" }],
  [/每个词须含有/, "PATCH", base, { dictionary: ["--"] }],
  [/没有“weather”这个占位符.*question/, "PATCH", base, { prompt: { role: "{{weather}}" } }],
  [/必须包含 \{\{question\}\}/, "PATCH", base, { prompt: { question: "Answer." } }],
  [/最多保留问题 90 天/, "PATCH", base, { question_log_days: 91 }],
  [/时区请写成/, "PUT", `${base}/schedule`, { cron: "0 3 * * *", time_zone: "Beijing" }],
  [/分 时 日 月 星期/, "PUT", `${base}/schedule`, { cron: "daily" }],
  [/这个日期不存在/, "PUT", `${base}/schedule`, { cron: "0 3 30 2 *" }],
  [/上下文长度须比/, "PUT", "chat-models/wrong", { ...chat, context_tokens: 600, max_tokens: 599 }],
  [/不能设置“messages”/, "PUT", "chat-models/wrong", { ...chat, extra_body: { messages: [] } }],
  [/需要指定模型名称/, "PUT", "chat-models/wrong", { ...chat, preset: "ollama" }],
  [/以 \/v1 结尾/, "PUT", "chat-models/wrong", { url: dead }],
  [/完整地址/, "PUT", "chat-models/wrong", { url: "ollama" }],
  [/完整路径/, ...source({ type: "folder", path: "notes" })],
  [/完整地址/, ...source({ type: "site", start: "intranet" })],
  [/网址或站点地图/, ...source({ type: "web" })],
  [/知识空间或文件夹/, ...source({ type: "feishu", credentials: { app_id: "id", app_secret: "secret" } })],
  [/凭据填写不完整/, ...source({ ...imap, credentials: { user: "clerk" } })],
  [/只填写服务器名称/, ...source({ ...imap, host: "127.0.0.1:993" })],
  [/它已被删除/, "DELETE", `${base}/sources/absent`],
];
