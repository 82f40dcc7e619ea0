// usage: node clients.js BIN
// Real clients find the gateway's login by themselves, and are led to a server's.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";

import { eventually, require, scripted } from "../web/support/sandbox.js";
import { Browser, Issuer } from "./support/issuer.js";
import { startRemoteServer, Team } from "./support/team.js";

const sdk = require("@modelcontextprotocol/client");

async function startTeam(t) {
  const servers = {
    open: { url: await startRemoteServer(t) },
    tracker: { url: await startRemoteServer(t, await Issuer.start(t)) },
  };
  const team = await Team.start(t, { servers });
  team.issuer.groups.ada = ["staff"];
  await team.addReplica();
  return team;
}

/** Keeps what the SDK gives it, and notes where it wants the browser to go. */
function loginProvider() {
  const redirectUrl = "http://127.0.0.1:1/callback";
  const kept = {};
  const provider = {
    kept,
    redirectUrl,
    clientMetadata: {
      redirect_uris: [redirectUrl],
      token_endpoint_auth_method: "none",
      grant_types: ["authorization_code", "refresh_token"],
    },
    redirectToAuthorization: (url) => (kept.link = url.href),
  };
  for (const name of ["clientInformation", "tokens", "codeVerifier", "discoveryState"]) {
    provider[name] = () => kept[name];
    provider[`save${name[0].toUpperCase()}${name.slice(1)}`] = (value) => (kept[name] = value);
  }
  return provider;
}

for (const mode of ["legacy", "auto"])
  test(`the official SDK's client, in the mode ${mode}, signs in and follows a login link`, async (t) => {
    const team = await startTeam(t);
    const browser = new Browser("ada");
    const authProvider = loginProvider();
    const makeTransport = () =>
      new sdk.StreamableHTTPClientTransport(new URL(team.url), { authProvider });
    const makeClient = () =>
      new sdk.Client(
        { name: "test", version: "1" },
        { capabilities: { elicitation: { url: {} } }, versionNegotiation: { mode } },
      );
    const first = makeTransport();
    await assert.rejects(makeClient().connect(first));
    const { url } = await browser.open(authProvider.kept.link, authProvider.redirectUrl);
    await first.finishAuth(new URL(url).searchParams);

    const client = makeClient();
    let [action, asked] = ["decline", 0];
    client.setRequestHandler("elicitation/create", ({ params }) => {
      ++asked;
      // A client answers once it has opened the browser, before the login is done.
      if (action === "accept") void browser.open(params.url);
      return { action };
    });
    await client.connect(makeTransport());
    t.after(() => client.close());
    const call = async (name) => (await client.callTool({ name, arguments: {} })).content[0].text;
    const names = async () => (await client.listTools()).tools.map(({ name }) => name);
    assert.equal(await call("open__who"), "nobody");
    assert.deepEqual(await names(), ["open__other", "open__who", "tracker__login"]);
    await assert.rejects(call("tracker__who"), /must log in to tracker at this link/);
    action = "accept";
    if (mode === "legacy")
      assert.equal(await call("tracker__login"), "The user is logged in to tracker.");
    else assert.equal(await call("tracker__who"), "ada");
    await eventually(async () => assert((await names()).includes("tracker__who")));
    assert.equal(await call("tracker__who"), "ada");
    assert.equal(asked, 2);
  });

test("Claude Code signs in and calls a tool", async (t) => {
  const team = await startTeam(t);
  const { box } = team;
  await box.addEngines();
  await box.run("claude", "mcp", "add", "--transport", "http", "team", team.url);
  const login = spawn(
    "script",
    ["-qec", "stty cols 2000; claude mcp login --no-browser team", "/dev/null"],
    { cwd: box.project, env: box.environment },
  );
  t.after(() => login.kill());
  const ended = once(login, "close");
  let printed = "";
  login.stdout.on("data", (bytes) => (printed += bytes));
  const link = await eventually(() => {
    assert.match(printed, /code_challenge.*\n/s);
    return /http:[!-~]+code_challenge[!-~]+/.exec(printed)[0];
  });
  await new Browser("ada").open(link);
  assert.deepEqual(await ended, [0, null], printed);

  const run = (tool) =>
    box.run(
      "sh",
      "-c",
      'claude -p "$0" --allowedTools mcp__team </dev/null',
      scripted("Call it.", [{ tool: `mcp__team__${tool}` }], [{ say: "results" }]),
    );
  assert.match(await run("open__who"), /results: nobody/);
  await team.logs(/"client":"ada@example.com","server":"open".*"callId":"toolu_/);
  const [offered] = /http:\S+\/login\?link=\S+/.exec(await run("tracker__login"));
  await new Browser("ada").open(offered);
  assert.match(await run("tracker__who"), /results: ada/);
});
