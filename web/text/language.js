// The page's words. They are written in English, and the type checker demands each one in Chinese.

import { zh } from "./zh.js";

/** @typedef {keyof typeof zh} Words */

const NAME = "lorebase.language";

export const isChinese = () => (localStorage.getItem(NAME) ?? navigator.language).startsWith("zh");

export function locale() {
  if (isChinese()) return "zh-CN";
  return navigator.language.startsWith("en") ? navigator.language.slice(0, 5) : "en";
}

export const switchLanguage = () => localStorage.setItem(NAME, isChinese() ? "en" : "zh");

/** @param {Words} words @param {Record<string, string | number>} [values] They fill in `{name}`. */
export function t(words, values = {}) {
  return (isChinese() ? zh[words] : words).replace(/\{(\w+)\}/g, (_, name) =>
    values[name].toLocaleString(locale()),
  );
}

/** @param {number} n @param {Words} one @param {Words} many */
export const counted = (n, one, many) => t(n === 1 ? one : many, { n });
