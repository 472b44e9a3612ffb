// The frames that views are made of.

import { h } from "./dom.js";

/** @import { Child } from "./dom.js" */

/** @param {string} title @param {string} summary @param {...Child} controls */
export const heading = (title, summary, ...controls) =>
  h("header", { class: "heading" }, h("div", {}, h("h1", {}, title), h("p", {}, summary)), actions(controls));

/** @param {string} title @param {string} summary @param {...(Child | Child[])} content */
export const card = (title, summary, ...content) =>
  h(
    "section",
    { class: "card" },
    h("header", {}, h("h2", {}, title), summary && h("p", {}, summary)),
    ...content,
  );

/** @param {Child | Child[]} title @param {string} summary @param {Child[]} controls @param {...(Child | Child[])} below */
export const row = (title, summary, controls, ...below) =>
  h(
    "li",
    { class: "row" },
    h("div", { class: "subject" }, h("div", { class: "title" }, title), summary && h("p", {}, summary)),
    actions(controls),
    ...below,
  );

/** @param {...(Child | Child[])} controls */
export const actions = (...controls) => h("div", { class: "actions" }, ...controls);

/** @param {Child[]} items */
export const rows = (items = []) => h("ul", { class: "rows" }, items);
