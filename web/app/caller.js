// What the user's key allows. The page only hides what the service would refuse.

import { get } from "../api/client.js";

/** @type {Api.Level[]} */
export const LEVELS = ["read", "write", "admin"];

/** @type {Api.Caller | null} */
let caller = null;

/** @param {AbortSignal} signal */
export async function identify(signal) {
  caller ??= await get("me", signal);
}

export function forgetCaller() {
  caller = null;
}

/** @param {Api.Level} level */
export const may = (level) => caller !== null && LEVELS.indexOf(caller.level) >= LEVELS.indexOf(level);

export const mayLabel = () => may("write") && !caller?.filter;

export const isAdministrator = () => may("admin") && !caller?.bases;

export const needsKey = () => Boolean(caller?.needs_key);
