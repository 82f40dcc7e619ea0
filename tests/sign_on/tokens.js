// usage: node tokens.js BIN
// Which JWTs a gateway admits, what their groups give, and when that ends.

import assert from "node:assert/strict";
import { createPublicKey } from "node:crypto";
import { test } from "node:test";

import { eventually } from "../web/support/sandbox.js";
import { jose, makeKey } from "./support/issuer.js";
import { Team } from "./support/team.js";

const now = () => Math.floor(Date.now() / 1000);

async function startTeam(t, options, ...words) {
  const team = await Team.start(t, options);
  await team.addReplica(...words);
  return team;
}

test("a request without a token is told where the metadata is", async (t) => {
  const team = await startTeam(t);
  const refusal = await fetch(team.url, { method: "POST" });
  const address = `${team.origin}/.well-known/oauth-protected-resource/mcp`;
  assert.equal(refusal.status, 401);
  assert.equal(
    refusal.headers.get("www-authenticate"),
    `Bearer resource_metadata="${address}", scope="mcp"`,
  );
  assert.deepEqual(await (await fetch(address)).json(), {
    resource: team.url,
    authorization_servers: [team.issuer.url],
    scopes_supported: ["mcp"],
    bearer_methods_supported: ["header"],
  });
});

test("a wrong audience, issuer, algorithm, key or time is refused", async (t) => {
  const team = await startTeam(t);
  const [key] = team.issuer.keys;
  const good = await team.token("ada");
  assert.equal(await team.call(good, "open__who"), "nobody");
  const claims = jose.decodeJwt(good);
  const [head, , signature] = good.split(".");
  const publicKey = createPublicKey({ key, format: "jwk" }).export({ type: "spki", format: "pem" });
  const stranger = makeKey();
  const refusals = [
    ["another audience", team.token("ada", { aud: `${team.url}x` })],
    ["another audience", team.token("ada", { aud: undefined })],
    ["another issuer", team.token("ada", { iss: `${team.issuer.url}/other` })],
    ["has expired", team.token("ada", { exp: now() - 1 })],
    ["no time of expiry", team.token("ada", { exp: undefined })],
    ["not valid yet", team.token("ada", { nbf: now() + 300 })],
    ["not valid yet", team.token("ada", { iat: now() + 300 })],
    ["lacks the claim", team.token(undefined)],
    ["bound to a key", team.token("ada", { cnf: { jkt: "x" } })],
    ["extension", team.token("ada", {}, { crit: ["strange"], strange: 1 })],
    ["RSA or ECDSA", new jose.UnsecuredJWT(claims).encode()],
    [
      "RSA or ECDSA",
      new jose.SignJWT(claims)
        .setProtectedHeader({ alg: "HS256", kid: key.kid })
        .sign(Buffer.from(publicKey)),
    ],
    ...["a.b.c", "A=..", "..", `${good}=`].map((text) => ["RSA or ECDSA", text]),
    ["key of the issuer", team.token("ada", {}, { kid: key.kid }, stranger)],
    [
      "key of the issuer",
      team.token("ada", {}, { jwk: { kty: "RSA", n: stranger.n, e: stranger.e } }, stranger),
    ],
    [
      "key of the issuer",
      [head, jose.base64url.encode(JSON.stringify({ ...claims, sub: "eve" })), signature].join("."),
    ],
  ];
  await Promise.all(
    refusals.map(async ([cause, token]) => {
      const { status, headers } = await team.ask(await token, "tools/list");
      assert.equal(status, 401, cause);
      assert.match(headers.get("www-authenticate"), new RegExp(`error="invalid_token".*${cause}`));
    }),
  );
  assert.equal(
    await team.call(await team.token("ada", { aud: ["x", team.url] }), "open__who"),
    "nobody",
  );
  await team.logs(/"client":"ada@example.com","server":"open"/);
});

test("a new key works at once, a withdrawn one ends, and an outage spares known keys", async (t) => {
  const team = await startTeam(t);
  const old = await team.token("ada");
  assert.equal((await team.ask(old, "tools/list")).status, 200);
  const curve = makeKey("ec", { namedCurve: "P-256" });
  team.issuer.useKeys(makeKey(), curve);
  const before = team.issuer.keyFetches;
  const fresh = await Promise.all([
    ...Array.from({ length: 20 }, (_, index) => team.token(`p${index}`)),
    team.token("ada", {}, { alg: "PS256" }),
    team.token("ada", {}, { alg: "ES256" }, curve),
  ]);
  for (const { status } of await Promise.all(fresh.map((each) => team.ask(each, "tools/list"))))
    assert.equal(status, 200);
  assert(team.issuer.keyFetches - before <= 2);
  team.issuer.isDown = true;
  assert.equal((await team.ask(old, "tools/list")).status, 401);
  assert.equal((await team.ask(await team.token("new"), "tools/list")).status, 200);
  await team.logs(/keys could not be fetched: .*503/);
});

test("without keys a request gets 503, until the identity provider is back", async (t) => {
  const team = await Team.start(t);
  team.issuer.isDown = true;
  await team.addReplica();
  const token = await team.token("ada");
  assert.equal((await team.ask(token, "tools/list")).status, 503);
  team.issuer.isDown = false;
  await eventually(async () => assert.equal((await team.ask(token, "tools/list")).status, 200));
});

test("groups give tools, metrics, chats and rates, and static tokens still work", async (t) => {
  const groups = {
    readers: { allow: ["open__who"], callsPerSecond: 1 },
    others: { allow: ["open__other"] },
    watchers: { metrics: true },
    admins: { admin: true },
    talkers: { allow: ["*"], chat: true },
  };
  const team = await Team.start(t, { oidc: { groups, groupsClaim: "realm.roles" } });
  await team.addReplica(
    "--token-file",
    team.box.write("../tokens", "made-up-machine-token-0123456789 name=ci\n", 0o600),
  );
  const member = (...roles) => team.token(roles.join() || "nobody", { realm: { roles } });
  const status = async (path, token) =>
    (await fetch(team.origin + path, { headers: { authorization: `Bearer ${await token}` } }))
      .status;
  assert.deepEqual(await team.tools(await member("readers")), ["open__who"]);
  assert.deepEqual(await team.tools(await member("readers", "others", "unknown")), [
    "open__other",
    "open__who",
  ]);
  assert.deepEqual(await team.tools(await member("watchers")), []);
  assert.deepEqual(await team.tools("made-up-machine-token-0123456789"), [
    "open__other",
    "open__who",
  ]);
  const outsider = await team.ask(await member("unknown"), "tools/list");
  assert.equal(outsider.status, 403);
  assert.match(outsider.text, /unknown@example.com, who is in no group/);
  assert.deepEqual(
    await Promise.all([
      status("/metrics", member("watchers")),
      status("/metrics", member("readers")),
      status("/metrics", member()),
      status("/chats", member("talkers")),
      status("/chats", member("others")),
      status("/admin/servers", member("admins")),
      status("/admin/servers", member("talkers")),
    ]),
    [200, 403, 403, 200, 403, 200, 403],
  );
  const burst = async (token) => {
    const answers = await Promise.all(
      [1, 2, 3, 4, 5].map(() => team.ask(token, "tools/call", { name: "open__who" })),
    );
    return answers.some((each) => each.status === 429);
  };
  assert(await burst(await member("readers", "watchers")));
  assert(!(await burst(await member("readers", "others"))));
});

test("a session outlasts a refresh, is its person's alone, and ends with their rights", async (t) => {
  const team = await startTeam(t);
  const first = await team.token("ada", { iat: now() - 20 });
  const session = await team.openSession(first);
  assert.equal(
    await session.ping(await team.token("ada", { iat: now() - 10, email: "new@example.com" })),
    200,
  );
  assert.equal(await session.ping(await team.token("eve", { email: "ada@example.com" })), 404);
  assert.equal(await session.ping(await team.token("ada", { groups: [] })), 403);
  await session.streamEnd;
  assert.equal(await session.ping(first), 401);
  assert.equal(await session.ping(await team.token("ada", { iat: now() - 15 })), 401);

  const token = await team.token("bob");
  const other = await team.openSession(token);
  team.oidc.groups = { staff: { allow: ["open__who"] } };
  team.save();
  await other.streamEnd;
  assert.equal(await other.ping(token), 404);
  assert.deepEqual(await team.tools(token), ["open__who"]);
});

test("a stream ends when its person's last token expires, and a new token takes the session on", async (t) => {
  const team = await startTeam(t);
  await team.tools(await team.token("bob"));
  const token = await team.token("ada", { exp: now() + 4 });
  const session = await team.openSession(token);
  await session.streamEnd;
  assert.equal(await session.ping(token), 401);
  assert.equal(await session.ping(await team.token("ada")), 200);
});

test("an older token stays refused after the newer one has expired", async (t) => {
  const team = await startTeam(t);
  const older = await team.token("ada", { iat: now() - 20 });
  await team.tools(older);
  assert.equal(
    (await team.ask(await team.token("ada", { groups: [], exp: now() + 3 }), "tools/list")).status,
    403,
  );
  // This stream ends in the sweep that could forget Ada.
  await (
    await team.openSession(await team.token("bob", { exp: now() + 4 }))
  ).streamEnd;
  assert.equal(
    (await team.ask(await team.token("ada", { iat: now() - 20, jti: "same" }), "tools/list"))
      .status,
    401,
  );
});

test("wrong settings name their cause, and admit nobody", async (t) => {
  const team = await Team.start(t, { oidc: { audience: "api://troupe" } });
  await assert.rejects(team.addReplica(), /gateway.publicUrl must say where/);
  team.oidc.audience = team.url;
  team.save();
  await team.addReplica();
  const token = await team.token("ada");
  const session = await team.openSession(token);
  team.oidc.issuer = "http://issuer.invalid";
  team.save();
  await session.streamEnd;
  await team.logs(/issuer must be an HTTPS URL.*nobody can sign in/);
  assert.equal(await session.ping(token), 401);
});
