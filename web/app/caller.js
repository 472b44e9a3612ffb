// What the user may do. The page only hides what the service would refuse.

import { get } from "../api/client.js";

/** @type {Api.Level[]} */
export const LEVELS = ["read", "write", "admin"];

/** @type {Api.Caller | null} */
let caller = null;
/** @type {Api.Base | undefined} */
let shown;

/** @param {AbortSignal} signal */
export async function identify(signal) {
  caller ??= await get("me", signal);
}

export function forgetCaller() {
  caller = null;
}

/** Rights differ from base to base. @param {Api.Base | undefined} base */
export function enterBase(base) {
  shown = base;
}

/** In the base that is shown. @param {Api.Level} level */
export const may = (level) => shown !== undefined && LEVELS.indexOf(shown.level) >= LEVELS.indexOf(level);

export const mayLabel = () => may(shown?.has_readers ? "admin" : "write") && !caller?.filter;

export const isAdministrator = () => caller?.level === "admin" && !caller.bases;

/** False while anyone on the machine is the administrator. */
export const isGuarded = () => Boolean(caller?.needs_key || caller?.user);

/** Null for a key that is nobody's. */
export const currentUser = () => caller?.user ?? null;

/** The levels up to the highest that the user has anywhere. */
export const ownLevels = () => LEVELS.slice(0, LEVELS.indexOf(caller?.level ?? "read") + 1);
