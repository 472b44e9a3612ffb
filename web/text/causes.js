// Plain words for what a system or another server said went wrong.

import { t } from "./language.js";

/** @type {[RegExp, import("./language.js").Words][]} */
const CAUSES = [
  [/OCR is off/, "OCR is switched off in the service's settings."],
  [/install.*tesseract|tesseract.*install/i, "The administrator needs to install Tesseract on the server."],
  [/connection refused/i, "Nothing answers at that address. Is the server running?"],
  [/dns error|failed to lookup/i, "The name in the address is not known."],
  [/certificate/i, "The server's certificate is not trusted."],
  [/timed out/i, "The server took too long to answer."],
  [/permission denied/i, "Lorebase has no permission to read it."],
  [/no such file/i, "That file or folder does not exist."],
  [
    /\b(401 Unauthorized|403 Forbidden)|(HTTP|status|answered) 40[13]\b/i,
    "The server did not accept the key or password.",
  ],
  [/\b404 Not Found|(HTTP|status|answered) 404\b/i, "The server does not know that address or name."],
  [/\b429 Too Many|(HTTP|status|answered) 429\b/i, "The server asks for fewer requests."],
];

/** Empty if the cause is none of the usual ones. @param {string} message */
export function plainCause(message) {
  const [, words] = CAUSES.find(([pattern]) => pattern.test(message)) ?? [];
  return words ? t(words) : "";
}
