// Calls to the API. Addresses are relative, so that the page also works under a proxy's prefix.

import { authorization } from "./key.js";

/** Another site's page cannot send this header, so it shows that a call with the cookie is this page's own. */
const pageHeaders = () => ({ "x-lorebase-page": "1", ...authorization() });

/** @type {{root: string, headers: () => Record<string, string>}} */
let service = { root: "api/v1/", headers: pageHeaders };

/** The widget calls from another site, with a key of its own. @param {typeof service} other */
export function connectTo(other) {
  service = other;
}

/** @param {string} route */
export const routeAddress = (route) => service.root + route;

/** Fires `unauthorized` when the service does not know the caller. */
export const apiEvents = new EventTarget();

export class Problem extends Error {
  /** @param {string} code @param {string} [detail] @param {number} [status] */
  constructor(code, detail = "", status = 0) {
    super(detail);
    this.code = code;
    this.status = status;
  }
}

/** @param {unknown} error @param {string} code */
export const hasCode = (error, code) => error instanceof Problem && error.code === code;

/**
 * For `catch`, where a status means something more exact than it does elsewhere.
 * @param {Record<number, string>} codes By status.
 */
export const recode = (codes) => (/** @type {unknown} */ error) =>
  Promise.reject(error instanceof Problem && codes[error.status] ? new Problem(codes[error.status]) : error);

/**
 * A template tag that percent-encodes its values.
 * @param {TemplateStringsArray} parts @param {...(string | number)} values
 */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/**
 * A query string without the values that are unset.
 * @param {Record<string, string | number | null | undefined>} values
 */
export function query(values) {
  const set = Object.entries(values).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return set.length ? `?${new URLSearchParams(set)}` : "";
}

/** @param {string} method @param {string} route @param {unknown} [body] @param {AbortSignal} [signal] */
export async function send(method, route, body, signal) {
  const headers = { ...service.headers(), ...(body ? { "content-type": "application/json" } : {}) };
  const response = await fetch(routeAddress(route), {
    method,
    headers,
    body: JSON.stringify(body),
    signal,
  }).catch((error) => Promise.reject(signal?.aborted ? error : new Problem("unreachable", "")));
  if (!response.ok) throw problemOf(response.status, await response.json().catch(() => null));
  return response;
}

/**
 * @param {string} method @param {string} route @param {unknown} [body] @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function call(method, route, body, signal) {
  const response = await send(method, route, body, signal);
  return response.status === 204 ? null : response.json();
}

/** @param {string} route @param {AbortSignal} [signal] */
export const get = (route, signal) => call("GET", route, undefined, signal);

/**
 * The items of every page of a list.
 * @param {string} route @param {string} field @param {Record<string, string>} [filters]
 */
export async function getAll(route, field, filters) {
  /** @type {any[]} */
  const items = [];
  let cursor = "";
  do {
    const page = await get(route + query({ ...filters, limit: 1000, cursor }));
    items.push(...page[field]);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

/**
 * Posts a form or a file. Unlike `fetch`, this tells how much has been sent.
 * @param {string} route @param {FormData | Blob} body @param {(share: number) => void} onProgress
 * @returns {Promise<any>}
 */
export function postWithProgress(route, body, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", routeAddress(route));
    request.responseType = "json";
    Object.entries(service.headers()).forEach(([name, value]) => request.setRequestHeader(name, value));
    request.upload.onprogress = ({ loaded, total }) => onProgress(total ? loaded / total : 0);
    request.onerror = () => reject(new Problem("unreachable", ""));
    request.onload = () =>
      request.status < 300 ? resolve(request.response) : reject(problemOf(request.status, request.response));
    request.send(body);
  });
}

/** @param {number} status @param {{code?: string, detail?: string} | null} body A proxy's is not JSON. */
function problemOf(status, body) {
  if (status === 401) apiEvents.dispatchEvent(new Event("unauthorized"));
  return new Problem(
    body?.code ?? (status === 413 ? "too_large" : "unreachable"),
    body?.detail ?? `HTTP ${status}`,
    status,
  );
}
