// usage: node odd_servers.js TROUPE
// Runs each odd mock against the official client and against Troupe. Wherever the SDK works, so
// must Troupe. It works with all the others too.

import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { auth } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { Agent } from "./line_peer.js";
import { expiries, HttpMock } from "./odd_mock.js";
import { here, Sandbox } from "./sandbox.js";

/** Each oddity, with whether the SDK copes with it. */
const onStdio = {
  "no capabilities": true,
  "revision 2024-10-07": true,
  "endless list_changed": true,
  "PHP arrays": false,
  "old Java server": false,
  "Content-Length": false,
};
const overHttp = {
  "an unanswered probe": true,
  "a cut probe": true,
  "401 for the probe": true,
  "403 for the probe": true,
  "503 for the probe": true,
  "HTTP+SSE with an unanswered probe": true,
  "HTTP+SSE with 401 for the probe": true,
  "replies on the stream after 202": true,
  "routing by a cookie": false,
  "429 in the handshake": false,
  "a login with unlisted PKCE": true,
  "a login whose metadata names another issuer": true,
  "a login that refuses resource": false,
};

/** The words that a login's error must have, and the setting that it leads to. */
const remedies = {
  "a login whose metadata names another issuer": (mock) => [`oauth.issuer to ${mock.origin}`, { issuer: mock.origin }],
  "a login that refuses resource": () => ['"sendResource": false', { sendResource: false }],
};

async function sdkWorks(makeTransport) {
  const client = new Client({ name: "sdk", version: "1" }, { capabilities: { elicitation: { form: {} } } });
  // The mock that frames its replies never gets through to the SDK, so only a limit ends that wait.
  const options = { timeout: 10_000 };
  try {
    await client.connect(await makeTransport(), options);
    const { tools } = await client.listTools({}, options);
    return (await client.callTool({ name: tools[0].name }, undefined, options)).content[0].text === "run 1";
  } catch {
    return false;
  } finally {
    await client.close();
  }
}

async function sdkLogin(serverUrl) {
  const saved = {};
  const keeps = (name) => ({ get: () => saved[name], set: (value) => void (saved[name] = value) });
  const [client, tokens, verifier] = ["client", "tokens", "verifier"].map(keeps);
  const provider = {
    redirectUrl: "http://127.0.0.1:1/back",
    clientMetadata: { redirect_uris: ["http://127.0.0.1:1/back"] },
    clientInformation: client.get,
    saveClientInformation: client.set,
    tokens: tokens.get,
    saveTokens: tokens.set,
    codeVerifier: verifier.get,
    saveCodeVerifier: verifier.set,
    redirectToAuthorization: keeps("link").set,
  };
  await auth(provider, { serverUrl });
  const back = new URL((await fetch(saved.link, { redirect: "manual" })).headers.get("location"));
  await auth(provider, { serverUrl, authorizationCode: back.searchParams.get("code") ?? "none" });
  return provider;
}

/** Gives what the command wrote to stderr. */
async function troupeLogin(sandbox, words) {
  const login = sandbox.start(["login", ...words, "--no-browser"]);
  let said = "";
  const listen = (bytes) => {
    const link = /http:\S+authorize\S+(?=\s)/.exec(bytes);
    if (link) fetch(link[0]).catch(() => {});
    said += bytes;
  };
  for (const stream of [login.stdout, login.stderr]) stream.on("data", listen);
  await new Promise((resolve) => login.on("close", resolve));
  return said;
}

async function checkTroupe(sandbox) {
  const agent = await Agent.of(sandbox, ["serve", "--stdio"], {}, "any");
  assert.deepEqual((await agent.tools()).map(({ name }) => name), ["odd__count"]);
  assert.equal(await agent.call("odd__count"), "run 1");
  return agent;
}

describe("odd servers", { concurrency: 3 }, () => {
  for (const [oddity, expected] of Object.entries(onStdio))
    test(oddity, async (t) => {
      const entry = { command: process.execPath, args: [here("odd_mock.js"), oddity] };
      const sandbox = new Sandbox(t);
      sandbox.configure({ odd: entry });
      await checkTroupe(sandbox);
      assert.equal(await sdkWorks(() => new StdioClientTransport(entry)), expected);
    });

  for (const [oddity, expected] of Object.entries(overHttp))
    test(oddity, async (t) => {
      const [mock, forSdk] = [await HttpMock.start(t, oddity), await HttpMock.start(t, oddity)];
      const sandbox = new Sandbox(t);
      sandbox.configure({ odd: { url: mock.url } });
      if (remedies[oddity]) {
        const [words, oauth] = remedies[oddity](mock);
        assert.ok((await troupeLogin(sandbox, ["odd"])).includes(words));
        sandbox.configure({ odd: { url: mock.url, oauth } });
      }
      if (mock.is("login")) assert.match(await troupeLogin(sandbox, ["odd"]), /Logged in/);
      await checkTroupe(sandbox);

      const Transport = mock.is("HTTP+SSE") ? SSEClientTransport : StreamableHTTPClientTransport;
      const connect = async () =>
        new Transport(new URL(forSdk.url), { authProvider: mock.is("login") ? await sdkLogin(forSdk.url) : undefined });
      assert.equal(await sdkWorks(connect), expected);
    });

  for (const oddity of Object.keys(expiries))
    test(`${oddity} costs one call, which is not repeated`, async (t) => {
      const mock = await HttpMock.start(t, oddity);
      const sandbox = new Sandbox(t);
      sandbox.configure({ odd: { url: mock.url } });
      const agent = await checkTroupe(sandbox);
      mock.sessions.clear();
      assert.ok((await agent.call("odd__count")).code < 0);
      assert.equal(await agent.call("odd__count"), "run 2");
      assert.equal(mock.seen.filter((method) => method === "tools/call").length, 3);
    });

  test("a proxy's passing fault costs no session", async (t) => {
    const mock = await HttpMock.start(t, "none");
    const sandbox = new Sandbox(t);
    sandbox.configure({ odd: { url: mock.url } });
    const agent = await checkTroupe(sandbox);
    mock.failsOnce = "tools/call";
    assert.equal((await agent.call("odd__count")).data.delivery, "may_have_run");
    assert.equal(await agent.call("odd__count"), "run 2");
    assert.equal(mock.sessions.size, 1);
  });

  test("a writer is told when an oddly refused session held its state", async (t) => {
    const mock = await HttpMock.start(t, "500 for an old session");
    const sandbox = new Sandbox(t);
    sandbox.configure({ odd: { url: mock.url, stateless: false } });
    const agent = await checkTroupe(sandbox);
    mock.sessions.clear();
    await agent.call("odd__count");
    assert.equal((await agent.call("odd__count")).data.code, "state_lost");
    assert.equal(await agent.call("odd__count"), "run 2");
  });

  test("a login sends the entry's own parameters", async (t) => {
    const mock = await HttpMock.start(t, "a login");
    const sandbox = new Sandbox(t);
    sandbox.configure({ odd: { url: mock.url, oauth: { authorizationParams: { audience: "a&b=c" } } } });
    await troupeLogin(sandbox, ["odd"]);
    assert.equal(mock.authorization.audience, "a&b=c");
    sandbox.configure({ odd: { url: mock.url, oauth: { authorizationParams: { state: "fixed" } } } });
    assert.match(await troupeLogin(sandbox, ["odd"]), /cannot have "state"/);
  });

  test("--url needs no configuration, even for a login", async (t) => {
    const mock = await HttpMock.start(t, "a login");
    const sandbox = new Sandbox(t);
    const call = (...more) => sandbox.run(["call", "--url", mock.url, "count", ...more]);
    assert.match((await call()).err, /troupe login --url URL/);
    assert.equal((await call("--header", "Authorization: Bearer good")).out, "run 1\n");
    await troupeLogin(sandbox, ["--url", mock.url]);
    assert.equal((await call()).out, "run 2\n");
  });
});
