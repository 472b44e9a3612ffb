// A real OpenID provider, npm's `oidc-provider`, whose sign-in page takes any name in `groups`.

import { generateKeyPairSync } from "node:crypto";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";
import { serve } from "./loopback.js";

const CLIENT = { client_id: "lorebase", client_secret: "the-secret-of-the-client" };
const SIGN_IN_PAGE = `<!doctype html><form method="post"><input name="account"><button>Continue</button></form>`;
const HOUR_S = 3600;

export async function startProvider(redirect) {
  const controls = {
    /** Each account's. */
    groups: {},
    /** How long an ID token holds. Below 0, it has expired when it is issued. */
    tokenSeconds: HOUR_S,
    /** May change the address to which the browser is sent back. */
    onReturn: () => {},
  };
  const issuer = await serve((request, response) =>
    request.url.startsWith("/interaction/")
      ? interact(provider, request, response)
      : handle(request, response),
  );
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const provider = new Provider(issuer, {
    clients: [{ ...CLIENT, redirect_uris: [redirect] }],
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: ["the-key-of-the-cookies"] },
    pkce: { required: () => true },
    claims: { openid: ["sub"], profile: ["preferred_username", "groups"] },
    // Its own pages load a font from the internet.
    features: { devInteractions: { enabled: false } },
    renderError: (context, error) => void (context.body = JSON.stringify(error)),
    ttl: {
      ...Object.fromEntries(["AccessToken", "Grant", "Interaction", "Session"].map((name) => [name, HOUR_S])),
      IdToken: () => controls.tokenSeconds,
    },
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, preferred_username: sub, groups: controls.groups[sub] }),
    }),
  });
  provider.use(async (context, next) => {
    await next();
    if (!context.response.get("location")?.startsWith(redirect)) return;
    const address = new URL(context.response.get("location"));
    controls.onReturn(address);
    context.set("location", address.href);
  });
  const handle = provider.callback();
  const settings = {
    OIDC__ISSUER: issuer,
    OIDC__CLIENT_ID: CLIENT.client_id,
    OIDC__CLIENT_SECRET: CLIENT.client_secret,
  };
  return Object.assign(controls, { settings });
}

async function interact(provider, request, response) {
  if (request.method === "GET") return response.setHeader("content-type", "text/html").end(SIGN_IN_PAGE);
  const accountId = new URLSearchParams(await text(request)).get("account");
  if (!accountId) return provider.interactionFinished(request, response, { error: "access_denied" });
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const consent = { grantId: await grant.save() };
  return provider.interactionFinished(request, response, { login: { accountId }, consent });
}
