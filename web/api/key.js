// The caller's key. It lasts as long as the tab, unless the user asks to be remembered.

const NAME = "lorebase.key";

export const storedKey = () => sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME);

export function forgetKey() {
  sessionStorage.removeItem(NAME);
  localStorage.removeItem(NAME);
}

/** @param {string} key @param {boolean} isRemembered */
export function storeKey(key, isRemembered) {
  forgetKey();
  (isRemembered ? localStorage : sessionStorage).setItem(NAME, key);
}

/** @returns {Record<string, string>} */
export function authorization() {
  const key = storedKey();
  // A header holds bytes, and the service reads them as UTF-8.
  return key ? { authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}` } : {};
}
