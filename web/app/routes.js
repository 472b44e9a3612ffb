// Addresses have the form #/BASE/VIEW/ITEM?PARAMETERS.

import { apiEvents, path, query } from "../api/client.js";

/**
 * What a view is drawn from.
 * @typedef {object} Context
 * @property {Api.Base} base
 * @property {string} api The base's route in the API.
 * @property {string} item
 * @property {URLSearchParams} parameters
 * @property {AbortSignal} signal Aborts when the user leaves the view.
 */

/** @param {string} base @param {string} [view] @param {string} [item] @param {Record<string, string>} [parameters] */
export const link = (base, view = "", item = "", parameters = {}) =>
  path`#/${base}/${view}/${item}`.replace(/\/+$/, "") + query(parameters);

/** Stands in an address in place of a base, for what belongs to none. No base can have this name. */
export const NO_BASE = "~";

export function currentRoute() {
  const [place, parameters] = location.hash.split("?");
  const [, base = "", view = "", item = ""] = place.split("/").map(decoded);
  return { base, view, item, parameters: new URLSearchParams(parameters) };
}

/** Draws the page anew, at another address if one is given. */
export function go(address = location.hash) {
  if (address !== location.hash) history.pushState(null, "", address);
  dispatchEvent(new Event("hashchange"));
}

/** @type {Map<string, string>} */
const places = new Map();
apiEvents.addEventListener("unauthorized", () => places.clear());

/** Notes where in a view the user is, without drawing it. @param {Parameters<typeof link>} place */
export function stayAt(...place) {
  history.replaceState(null, "", link(...place));
  places.set(link(place[0], place[1]), link(...place));
}

/** Where the user last stayed in that view. @param {string} base @param {string} view */
export const lastPlace = (base, view) => places.get(link(base, view)) ?? link(base, view);

/** @param {string} part */
function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
