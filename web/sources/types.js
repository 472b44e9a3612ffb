// What each type of source needs to be told.

import { t } from "../text/language.js";

/**
 * @typedef {object} Field
 * @property {string} name As the API calls it.
 * @property {string} label
 * @property {"url" | "number" | "password" | "lines" | "pairs" | "block" | "flag"} [kind] Otherwise a line of text.
 * @property {string[][]} [choices]
 * @property {boolean} [required]
 * @property {boolean} [isRare] It is folded away.
 * @property {boolean} [isOn] Of a flag, by default.
 * @property {string} [example]
 * @property {string} [hint]
 */
/**
 * @typedef {object} SourceType
 * @property {string} title
 * @property {Field[]} fields
 * @property {Field[]} credentials One of the kind `pairs` stands for all of them.
 * @property {string} [hint] On the credentials.
 */

/** @param {string} name @param {string} label @param {Partial<Field>} [more] @returns {Field} */
const optional = (name, label, more) => ({ name, label, ...more });

/** @param {string} name @param {string} label @param {Partial<Field>} [more] */
const needed = (name, label, more) => optional(name, label, { required: true, ...more });

/** @param {string} name @param {string} label @param {Partial<Field>} [more] */
const rare = (name, label, more) => optional(name, label, { isRare: true, ...more });

/** @param {string} name @param {string} label */
const secret = (name, label) => optional(name, label, { kind: "password" });

/** @param {string} example */
const address = (example) => needed("url", t("Address"), { kind: "url", example });

const login = () => [optional("user", t("User name")), secret("password", t("Password"))];

const client = () => [optional("client_id", t("Client ID")), secret("client_secret", t("Client secret"))];

const headers = () => [
  optional("headers", t("Headers for signing in"), {
    kind: "pairs",
    example: "Cookie: session=…",
    hint: t("A name, a colon and a value on each line."),
  }),
];

const files = () => [
  rare("include", t("Include"), { kind: "lines", example: "**/*.pdf", hint: t("One pattern on each line.") }),
  rare("exclude", t("Exclude"), { kind: "lines", example: "drafts/**" }),
  rare("link_base", t("Address for links"), {
    kind: "url",
    hint: t("A file's path is added to it, so that a citation links to the original."),
  }),
];

const wiki = () => [
  optional("attachments", t("Take attachments too"), { kind: "flag", isOn: true }),
  rare("people", t("Who is who"), {
    kind: "pairs",
    example: "hr-team: group:hr",
    hint: t(
      "A name or id at the source, a colon, and a user or group here. A restricted page that maps to nobody is closed.",
    ),
  }),
];

const drive = () => [
  ...files(),
  rare("url", t("Address of the API"), { kind: "url" }),
  rare("login_url", t("Address for signing in"), { kind: "url" }),
];

/** @param {string} title @param {Partial<Field>} endpoint @param {...Field} more @returns {SourceType} */
const bucket = (title, endpoint, ...more) => ({
  title,
  fields: [
    needed("bucket", t("Bucket")),
    optional("endpoint", t("Endpoint"), { kind: "url", ...endpoint }),
    optional("prefix", t("Only under this path"), { example: "handbook/" }),
    ...more,
    ...files(),
  ],
  credentials: [
    optional("access_key", t("Access key")),
    secret("secret_key", t("Secret key")),
    secret("session_token", t("Session token")),
  ],
});

/** @returns {Record<string, SourceType>} */
export const sourceTypes = () => ({
  folder: {
    title: t("Folder on the server"),
    fields: [
      needed("path", t("Path"), {
        example: "/srv/handbook",
        hint: t("It must lie under one of the roots in the service's settings, and be granted to this base."),
      }),
      ...files(),
    ],
    credentials: [],
  },
  web: {
    title: t("List of web pages"),
    fields: [
      optional("urls", t("Addresses"), {
        kind: "lines",
        example: "https://example.com/faq",
        hint: t("One on each line."),
      }),
      optional("sitemap", t("Sitemap"), { kind: "url", example: "https://example.com/sitemap.xml" }),
    ],
    credentials: headers(),
  },
  site: {
    title: t("Web site"),
    fields: [
      needed("start", t("First page"), { kind: "url", example: "https://example.com/help/" }),
      rare("prefix", t("Only addresses that start with"), { kind: "url" }),
      rare("depth", t("Links to follow in a row"), { kind: "number" }),
      rare("max_pages", t("Most pages"), { kind: "number" }),
    ],
    credentials: headers(),
  },
  s3: bucket(
    t("S3 or MinIO"),
    { hint: t("Leave it empty for Amazon's own.") },
    optional("region", t("Region"), { example: "us-east-1" }),
    rare("virtual_host", t("The bucket is part of the host's name"), { kind: "flag" }),
  ),
  oss: bucket(t("Alibaba OSS"), { required: true, example: "https://oss-cn-hangzhou.aliyuncs.com" }),
  cos: bucket(t("Tencent COS"), { required: true, example: "https://cos.ap-guangzhou.myqcloud.com" }),
  webdav: {
    title: t("WebDAV (Nextcloud, Nutstore)"),
    fields: [address("https://cloud.example.com/dav/handbook"), ...files()],
    credentials: [...login(), secret("token", t("Token"))],
    hint: t("A user name and password, or a token."),
  },
  git: {
    title: "Git",
    fields: [address("https://git.example.com/handbook.git"), optional("branch", t("Branch")), ...files()],
    credentials: login(),
    hint: t("An access token goes in place of the password."),
  },
  imap: {
    title: t("Mail (IMAP)"),
    fields: [
      needed("host", t("Server"), { example: "imap.example.com" }),
      optional("port", t("Port"), { kind: "number" }),
      optional("security", t("Encryption"), {
        choices: [
          ["tls", "TLS"],
          ["starttls", "STARTTLS"],
          ["none", t("None")],
        ],
      }),
      optional("folders", t("Folders"), { kind: "lines", example: "INBOX", hint: t("One on each line.") }),
    ],
    credentials: login(),
  },
  confluence: {
    title: "Confluence",
    fields: [
      address("https://example.atlassian.net/wiki"),
      needed("spaces", t("Keys of the spaces"), { kind: "lines", hint: t("One on each line.") }),
      rare("open_spaces", t("Open spaces"), {
        kind: "lines",
        hint: t(
          "All members of the base may read these, so their permissions in Confluence are not asked for.",
        ),
      }),
      ...wiki(),
    ],
    credentials: [optional("email", t("Mail address")), secret("token", t("Token")), ...login()],
    hint: t("Cloud: a mail address and a token. Data Center: a token, or a user name and password."),
  },
  feishu: {
    title: t("Feishu or Lark"),
    fields: [
      optional("spaces", t("Ids of wiki spaces"), { kind: "lines", hint: t("One on each line.") }),
      optional("folders", t("Tokens of folders"), { kind: "lines" }),
      ...wiki(),
      rare("url", t("Address of the API"), { kind: "url", hint: t("For Lark: https://open.larksuite.com") }),
    ],
    credentials: [optional("app_id", "App ID"), secret("app_secret", "App Secret")],
  },
  onedrive: {
    title: "OneDrive",
    fields: [
      needed("tenant", t("Tenant")),
      needed("drive", t("Id of the drive")),
      optional("folder", t("Only under this path")),
      ...drive(),
    ],
    credentials: client(),
  },
  google_drive: {
    title: "Google Drive",
    fields: [needed("folder", t("Id of the folder")), ...drive()],
    credentials: [
      optional("client_email", t("Mail address")),
      optional("private_key", t("Private key"), { kind: "block" }),
      ...client(),
      secret("refresh_token", t("Refresh token")),
    ],
    hint: t("A service account's mail address and private key, or a client with a refresh token."),
  },
});
