// Plain words for what the service finds wrong with something that was filled in.

import { t } from "./language.js";

/** A pattern's named groups fill in the words. @type {[RegExp, import("./language.js").Words][]} */
const MISTAKES = [
  // Names and people
  [
    /^a name has 1 to (?<n>\d+)/,
    "A name has up to {n} letters, digits, “-”, “_” and “.”, and starts with a letter or digit.",
  ],
  [
    /a user's name has 1 to (?<n>\d+)/,
    "A user name has up to {n} letters, digits and the signs of a mail address, with no spaces.",
  ],
  [/(the name of a group or key|a key's `name`) has 1 to (?<n>\d+)/, "Give a name of up to {n} characters."],
  [/^a password has (?<least>\d+) to (?<n>\d+)/, "A password has {least} to {n} characters."],
  [/`(?<text>[^`]*)` names nobody/, "“{text}” names nobody. Write user:NAME or group:NAME."],
  [/in `groups` without `group:`/, "Write the groups without “group:”."],
  [
    /^once there is a user/,
    "Make the first user an administrator, since everybody must sign in from then on.",
  ],
  [/^this user signs in at the OpenID/, "This user has single sign-on. Change the password at its provider."],
  [
    /^you cannot take away your own rights/,
    "You cannot take away your own rights. Ask another administrator.",
  ],
  [
    /^`(?<text>.*)` is not an origin/,
    "“{text}” is not a site's address. Write it like https://intranet.example, with nothing after the host.",
  ],
  // Documents and answers
  [/expected a date such as/, "Write a date like 2026-03-05, 2026-03 or 2026."],
  [/^`valid_until` would lie before/, "The last day in force lies before the first."],
  [/come to replace itself/, "The document would replace itself, by way of others."],
  [/^the metadata key `(?<text>.*)` is reserved/, "The name “{text}” is reserved. Use another."],
  [
    /^metadata `(?<text>.*)` must be/,
    "“{text}” must be a text, a number, true or false, or a list of texts.",
  ],
  [/^a `(title|comment)` may have at most (?<n>\d+)/, "Shorten it to {n} characters."],
  [
    /^`phrasings` holds 1 to (?<n>\d+) .* most (?<most>\d+)/,
    "Give 1 to {n} questions, each of up to {most} characters.",
  ],
  [
    /^(`answer` needs a word, and at most|send either `text`, of 1 to) (?<n>\d+)/,
    "Write some text, of up to {n} characters.",
  ],
  [
    /^this would change nothing/,
    "This changes nothing. Headings and the names of columns cannot be changed here.",
  ],
  [
    /do not stand together in the document/,
    "These words stand apart in the document. Change fewer at a time.",
  ],
  [/^it is an archive; upload it/, "An archive cannot go with a question. Add it to the documents."],
  [/^a question's `folder` may hold at most (?<n>\d+)/, "Choose a folder with at most {n} documents."],
  [/so there is nothing to label/, "This answer cites no document, so none can be marked as right."],
  [
    /^(cannot read the questions|the request holds no question)/,
    "No question with a right document was found in this file.",
  ],
  // A base's settings
  [
    /^a synonym or dictionary word needs .* (?<n>\d+)/,
    "Each word needs a letter or digit, and at most {n} characters.",
  ],
  [
    /^`prompt` has no placeholder `(?<text>.*)`; use (?<known>.*)/,
    "There is no placeholder “{text}”. These exist: {known}.",
  ],
  [/^`prompt.question` must hold (?<text>.*)/, "The question's template must hold {text}."],
  [/^`question_log_days` may be at most (?<n>\d+)/, "The service keeps questions for at most {n} days."],
  [/^the base `(?<text>.*)` uses this model/, "The base “{text}” uses this model. Give it another first."],
  [/^`time_zone` /, "Write the time zone like Asia/Shanghai or UTC."],
  [
    /^`cron` must be five fields/,
    "Write the schedule as minute, hour, day, month and weekday, such as 30 2 * * *.",
  ],
  [/^`cron` names a day that never/, "This day never comes."],
  [
    /^`context_tokens` must exceed .* (?<n>\d+)/,
    "The context must exceed the longest answer by at least {n} tokens.",
  ],
  [/^`extra_body` may not set `(?<text>.*)`/, "The further request fields cannot set “{text}”."],
  [/^this server needs the model's name/, "This server needs the model's name."],
  [/^`url` is shown to callers/, "Put the key into its own field, and not into the address."],
  [/^the address does not tell the protocol/, "End the address in /v1, or choose its provider."],
  // Sources
  [
    /is not a whole web address|starts? with http:\/\/ or https:/,
    "Write the whole address, starting with http:// or https://.",
  ],
  [/^`path` must be absolute/, "Write the folder's whole path, starting with “/” and without “..”."],
  [/^cannot use the pattern `(?<text>.*?)`/, "The pattern “{text}” is not valid."],
  [/^`start` must begin with `prefix`/, "The first page must lie under the address that the crawl keeps to."],
  [/^give `urls`, a `sitemap`/, "Give some addresses, a sitemap, or both."],
  [/^give `spaces`, `folders`/, "Give some spaces, some folders, or both."],
  [/^`credentials` must hold/, "The credentials are not complete."],
  [/^`credentials` go to one server/, "Credentials go to one server only. Add a source for each server."],
  [/^`private_key` must be/, "Paste the private key from the service account's key file."],
  [/^`host` must be a name/, "Write the server's name alone, such as imap.example.com."],
  [/^`branch` must be/, "This is not the name of a branch."],
  [
    /with only Latin letters, digits and any of `(?<text>.*)`/,
    "A key or id here holds only Latin letters, digits and these signs: {text}",
  ],
  [
    /does not tell the permissions of the space `(?<text>.*?)`/,
    "Confluence does not say who may view “{text}”. Check the key, and let the account administer the space, or list it as open.",
  ],
];

/** Empty if no form can lead to it. @param {string} message */
export function plainMistake(message) {
  const [pattern, words] = MISTAKES.find(([pattern]) => pattern.test(message)) ?? [];
  return words ? t(words, pattern?.exec(message)?.groups) : "";
}
