// Calls to the API. Addresses are relative, so that the page also works under a proxy's prefix.

import { authorization } from "./key.js";

const ROOT = "api/v1/";

export class Problem extends Error {
  /** @param {string} code @param {string} detail */
  constructor(code, detail) {
    super(detail);
    this.code = code;
  }
}

/** @param {unknown} error @param {string} code */
export const hasCode = (error, code) => error instanceof Problem && error.code === code;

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
  const headers = { ...authorization(), ...(body ? { "content-type": "application/json" } : {}) };
  const response = await fetch(ROOT + route, { method, headers, body: JSON.stringify(body), signal }).catch(
    (error) => Promise.reject(signal?.aborted ? error : new Problem("unreachable", "")),
  );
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
 * @param {string} route @param {string} field
 */
export async function getAll(route, field) {
  /** @type {any[]} */
  const items = [];
  let cursor = "";
  do {
    const page = await get(route + query({ limit: 1000, cursor }));
    items.push(...page[field]);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

/**
 * Posts a form. Unlike `fetch`, this tells how much has been sent.
 * @param {string} route @param {FormData} form @param {(share: number) => void} onProgress
 * @returns {Promise<void>}
 */
export function postForm(route, form, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", ROOT + route);
    request.responseType = "json";
    Object.entries(authorization()).forEach(([name, value]) => request.setRequestHeader(name, value));
    request.upload.onprogress = ({ loaded, total }) => onProgress(total ? loaded / total : 0);
    request.onerror = () => reject(new Problem("unreachable", ""));
    request.onload = () =>
      request.status < 300 ? resolve() : reject(problemOf(request.status, request.response));
    request.send(form);
  });
}

/** @param {number} status @param {{code?: string, detail?: string} | null} body A proxy's is not JSON. */
function problemOf(status, body) {
  if (status === 401) dispatchEvent(new Event("unauthorized"));
  return new Problem(
    body?.code ?? (status === 413 ? "too_large" : "unreachable"),
    body?.detail ?? `HTTP ${status}`,
  );
}
