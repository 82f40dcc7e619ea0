// A real authorization server, npm's oidc-provider, at which anybody is who their browser says.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import http from "node:http";

import { require } from "../../web/support/sandbox.js";

export const jose = require("jose");
const Provider = require("oidc-provider").default;

/** Gives the server, with its `url`. It is closed after the test. */
export async function serve(t, handler) {
  const server = http.createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(server, { url: `http://127.0.0.1:${server.address().port}` });
}

export function makeKey(type = "rsa", options = { modulusLength: 2048 }) {
  const { privateKey } = generateKeyPairSync(type, options);
  return { ...privateKey.export({ format: "jwk" }), kid: randomUUID() };
}

export class Issuer {
  /** By person. */
  groups = {};
  refreshes = 0;
  keyFetches = 0;
  isDown = false;

  static async start(t, { seconds = 600, clients = [] } = {}) {
    const issuer = Object.assign(new Issuer(), { seconds, clients });
    issuer.url = (await serve(t, (request, response) => issuer.#answer(request, response))).url;
    issuer.useKeys(makeKey());
    return issuer;
  }

  /** The first key signs. */
  useKeys(...keys) {
    this.keys = keys;
    this.provider = new Provider(this.url, {
      jwks: { keys },
      clients: this.clients,
      cookies: { keys: ["made-up"] },
      scopes: ["openid", "offline_access", "mcp"],
      ttl: {
        AccessToken: this.seconds,
        Grant: 3600,
        IdToken: 600,
        Interaction: 600,
        RefreshToken: 3600,
        Session: 3600,
      },
      features: {
        devInteractions: { enabled: false },
        registration: { enabled: true },
        resourceIndicators: {
          useGrantedResource: () => true,
          getResourceServerInfo: (_, audience) => ({
            audience,
            scope: "mcp",
            accessTokenFormat: "jwt",
          }),
        },
      },
      findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
      extraTokenClaims: (_, { accountId }) => ({
        email: `${accountId}@example.com`,
        groups: this.groups[accountId] ?? [],
      }),
      issueRefreshToken: () => true,
      rotateRefreshToken: true,
      renderError: (context, failure) => (context.body = failure),
    });
    this.provider.on("refresh_token.consumed", () => ++this.refreshes);
    this.callback = this.provider.callback();
  }

  /** A token as the provider would make it, or with what `claims` and `header` change. */
  sign(claims, header = {}, key = this.keys[0]) {
    const now = Math.floor(Date.now() / 1000);
    return new jose.SignJWT({ iss: this.url, iat: now, exp: now + 600, ...claims })
      .setProtectedHeader({ alg: "RS256", typ: "at+jwt", kid: key.kid, ...header })
      .sign(key, { crit: { strange: true } });
  }

  async #answer(request, response) {
    if (this.isDown) return response.writeHead(503).end();
    if (request.url === "/jwks") ++this.keyFetches;
    if (!request.url.startsWith("/interaction/")) return this.callback(request, response);
    const { params } = await this.provider.interactionDetails(request, response);
    const accountId = request.headers["x-person"];
    const grant = new this.provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope ?? "openid");
    if (params.resource) grant.addResourceScope(params.resource, "mcp");
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return this.provider.interactionFinished(request, response, result);
  }
}

/** Follows redirects with its cookies, as that person. */
export class Browser {
  #cookies = new Map();

  constructor(person) {
    this.person = person;
  }

  /** Stops before the first address that begins with `until`, and then gives only that `url`. */
  async open(url, until) {
    if (until && url.startsWith(until)) return { url };
    const { origin } = new URL(url);
    const jar = this.#cookies.get(origin) ?? this.#cookies.set(origin, new Map()).get(origin);
    const response = await fetch(url, {
      redirect: "manual",
      headers: { "x-person": this.person, cookie: [...jar.values()].join("; ") },
    });
    for (const line of response.headers.getSetCookie())
      jar.set(line.split("=")[0], line.split(";")[0]);
    const text = await response.text();
    const next = response.headers.get("location");
    return next
      ? this.open(new URL(next, url).href, until)
      : { url, status: response.status, text };
  }
}
