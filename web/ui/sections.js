// The frames that views are made of.

import { h } from "./dom.js";

/** @import { Child } from "./dom.js" */

/** @param {string} title @param {string} summary @param {...Child} actions */
export const heading = (title, summary, ...actions) =>
  h(
    "header",
    { class: "heading" },
    h("div", {}, h("h1", {}, title), h("p", {}, summary)),
    h("div", { class: "actions" }, actions),
  );

/** @param {string} title @param {string} summary @param {...(Child | Child[])} content */
export const card = (title, summary, ...content) =>
  h(
    "section",
    { class: "card" },
    h("header", {}, h("h2", {}, title), summary && h("p", {}, summary)),
    ...content,
  );

/** @param {Child | Child[]} title @param {string} summary @param {Child[]} actions @param {...(Child | Child[])} below */
export const row = (title, summary, actions, ...below) =>
  h(
    "li",
    { class: "row" },
    h("div", { class: "subject" }, h("div", { class: "title" }, title), summary && h("p", {}, summary)),
    h("div", { class: "actions" }, actions),
    ...below,
  );

/** @param {Child[]} items */
export const rows = (items = []) => h("ul", { class: "rows" }, items);
