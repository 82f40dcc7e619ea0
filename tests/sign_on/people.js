// usage: node people.js BIN
// Each person's own login to a remote server.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { test } from "node:test";

import { launchBrowser } from "../web/support/browser.js";
import { eventually } from "../web/support/sandbox.js";
import { Browser, Issuer } from "./support/issuer.js";
import { startRemoteServer, Team } from "./support/team.js";

async function withTracker(t, { seconds, entry, ...options } = {}) {
  const upstream = await Issuer.start(t, { seconds });
  const url = await startRemoteServer(t, upstream);
  const team = await Team.start(t, { servers: { tracker: { url, ...entry } }, ...options });
  return { team, upstream };
}

async function linkFor(team, token, tool = "tracker__who") {
  const { message, data } = await team.call(token, tool);
  assert.equal(data?.code, "needs_auth", message);
  assert(message.endsWith(data.url));
  return data.url;
}

async function logIn(team, person) {
  const token = await team.token(person);
  const { status, text } = await new Browser(person).open(await linkFor(team, token));
  assert.equal(status, 200, text);
  return token;
}

/** As the operator does, with `troupe login`. */
async function logInAsOperator({ box }) {
  const child = spawn("troupe", ["login", "tracker", "--no-browser"], {
    cwd: box.project,
    env: box.environment,
  });
  const ended = once(child, "close");
  let printed = "";
  for (const output of [child.stdout, child.stderr])
    output.on("data", (bytes) => (printed += bytes));
  await new Browser("operator").open(
    await eventually(() => /(http:\S+code_challenge\S+)\s/.exec(printed)[1]),
  );
  assert.deepEqual(await ended, [0, null]);
}

const storedBytes = ({ box }) =>
  fs
    .readdirSync(box.environment.TROUPE_HOME)
    .filter((name) => name.startsWith("store.db"))
    .map((name) => box.read(`${box.environment.TROUPE_HOME}/${name}`, "latin1"))
    .join("");

test("thirty people stay themselves through refreshes, restarts and two replicas", async (t) => {
  const { team, upstream } = await withTracker(t, {
    seconds: 4,
    entry: { stateless: true, share: "global" },
  });
  team.box.environment.TROUPE_STORE_KEY_FILE = team.box.write(
    "../key",
    "made-up-key-0123456789abcdefghijklmnop\r\n",
    0o600,
  );
  await logInAsOperator(team);
  const startBoth = () => Promise.all([team.addReplica(), team.addReplica()]);
  await startBoth();
  const people = Array.from({ length: 30 }, (_, index) => `person${index}`);
  const tokens = await Promise.all(people.map((person) => logIn(team, person)));
  const everybodyCalls = () =>
    Promise.all(
      people.flatMap((person, index) =>
        team.replicas.map(async ({ url }) =>
          assert.equal(await team.call(tokens[index], "tracker__who", url), person),
        ),
      ),
    );
  for (const signal of ["SIGTERM", "SIGTERM"]) {
    const enough = upstream.refreshes + people.length;
    while (upstream.refreshes < enough) await everybodyCalls();
    await team.stop(signal);
    await startBoth();
  }
  await everybodyCalls();
  for (const [index, person] of people.entries()) {
    const { tools } = (await team.ask(tokens[index], "tools/list")).result;
    assert.deepEqual(
      tools.map(({ description }) => description),
      [`For ${person}.`, `For ${person}.`],
    );
  }
  await linkFor(team, await team.token("newcomer"));
  assert.doesNotMatch(storedBytes(team), /eyJ[\w-]+\.eyJ|refresh_?token/i);
  await team.stop();

  team.box.write("../key", "another-made-up-key-0123456789abcdefgh\n");
  await team.addReplica();
  assert.match(
    (await team.call(tokens[0], "tracker__who")).message,
    /encrypted with a key.*TROUPE_STORE_KEY_FILE/,
  );
  await team.stop();
  team.box.write(
    "../key",
    "another-made-up-key-0123456789abcdefgh\nmade-up-key-0123456789abcdefghijklmnop\n",
  );
  await team.addReplica();
  assert.equal(await team.call(tokens[0], "tracker__who"), people[0]);
  team.box.write("../key", "short\n");
  await assert.rejects(team.addReplica(), /at least 32 characters/);
});

test("a link works only for its person, and only in the browser that opened it", async (t) => {
  const { team, upstream } = await withTracker(t);
  await team.addReplica();
  const [ada, eve] = [await team.token("ada"), await team.token("eve")];
  assert.deepEqual(await team.tools(ada), ["tracker__login"]);
  await eventually(async () => assert.equal((await fetch(`${team.origin}/readyz`)).status, 200));

  const stolen = await new Browser("eve").open(await linkFor(team, ada, "tracker__login"));
  assert.equal(stolen.status, 403);
  assert.match(stolen.text, /for another person/);
  // Eve goes part of the way, and has Ada open the rest.
  const evesBrowser = new Browser("eve");
  for (const step of [team.issuer.url, upstream.url]) {
    const { url } = await evesBrowser.open(await linkFor(team, eve), step);
    const forwarded = await new Browser("ada").open(url);
    assert.equal(forwarded.status, 400);
    assert.match(forwarded.text, /another browser/);
  }
  // With Ada's link, Eve skips the sign-in.
  const { url } = await evesBrowser.open(await linkFor(team, ada), `${team.origin}/login/callback`);
  assert.equal((await evesBrowser.open(url.replace("/callback", "/callback/tracker"))).status, 400);
  assert.equal((await evesBrowser.open((await linkFor(team, eve)).slice(0, -12))).status, 400);
  await linkFor(team, eve);

  await logIn(team, "ada");
  assert.equal(await team.call(ada, "tracker__who"), "ada");
  assert.deepEqual(await team.tools(ada), ["tracker__other", "tracker__who"]);
  assert.deepEqual(await team.tools(eve), ["tracker__login"]);
  // Without a key, the check above for readable tokens would have failed.
  assert.match(storedBytes(team), /eyJ[\w-]+\.eyJ/);
});

test("the gateway's own account is for machines, and for people only by choice", async (t) => {
  const secret = "made-up-secret";
  const { team } = await withTracker(t, {
    entry: { headers: { Authorization: "${UNSET:-}" } },
    issuerOptions: ({ origin }) => ({
      clients: [
        {
          client_id: "gateway",
          client_secret: secret,
          redirect_uris: [`${origin}/login/callback`],
        },
      ],
    }),
  });
  Object.assign(team.oidc, {
    clientId: "gateway",
    clientSecretFile: team.box.write("../secret", `\ufeff${secret}\r\n`, 0o600),
  });
  team.save();
  await logInAsOperator(team);
  const machine = "made-up-machine-token-0123456789";
  await team.addReplica(
    "--token-file",
    team.box.write("../tokens", `${machine} name=ada\n`, 0o600),
  );
  assert.equal(await team.call(machine, "tracker__who"), "operator");
  const ada = await logIn(team, "ada");
  assert.equal(await team.call(ada, "tracker__who"), "ada");
  assert.equal(await team.call(machine, "tracker__who"), "operator");
  team.servers.tracker.sharedLogin = true;
  team.save();
  await eventually(async () => assert.equal(await team.call(ada, "tracker__who"), "operator"));
  delete team.servers.tracker.sharedLogin;
  team.save();
  await eventually(async () => assert.equal(await team.call(ada, "tracker__who"), "ada"));
});

test("in a cluster, people get nothing of a server that is not a shared account", async (t) => {
  const { team } = await withTracker(t);
  await logInAsOperator(team);
  await team.box.run("troupe", "cluster", "init", "certs", "hub");
  await team.addReplica("--cluster-listen", "127.0.0.1:0", "--tls-dir", "certs/hub");
  const ada = await team.token("ada");
  assert.deepEqual(await team.tools(ada), []);
  assert.match((await team.call(ada, "tracker__who")).message, /sharedLogin/);
  team.servers.tracker.sharedLogin = true;
  team.save();
  await eventually(async () => assert.equal(await team.call(ada, "tracker__who"), "operator"));
});

test("a person's chat calls as that person, for nobody else, and ends with their rights", async (t) => {
  const { team } = await withTracker(t, {
    oidc: { groups: { staff: { allow: ["*"], chat: true } } },
  });
  await team.box.addEngines();
  await logInAsOperator(team);
  const machine = "made-up-machine-token-0123456789";
  await team.addReplica("--token-file", team.box.write("../tokens", `${machine} chat\n`, 0o600));
  const headers = {
    authorization: `Bearer ${await logIn(team, "ada")}`,
    "content-type": "application/json",
  };
  const ask = async (path, body) =>
    (
      await fetch(`${team.origin}/chats${path}`, {
        method: body ? "POST" : "GET",
        headers,
        body: JSON.stringify(body),
      })
    ).json();
  const { id } = await ask("", { engine: "claude" });
  const script = [[{ tool: "mcp__tracker__who" }], [{ say: "results" }]];
  await ask(`/${id}/turns`, { text: `script: ${JSON.stringify(script)}` });
  let events = "";
  for await (const bytes of (await fetch(`${team.origin}/chats/${id}/events`, { headers })).body)
    if (/"request_id":"[^"]+"/.test((events += Buffer.from(bytes)))) break;
  await ask(`/${id}/requests/${/"request_id":"([^"]+)"/.exec(events)[1]}`, { allow: true });
  assert.match(JSON.stringify(await ask(`/${id}/turns/1`)), /results: ada/);

  await ask(`/${id}/turns`, {
    text: `script: ${JSON.stringify([[{ text: "Wait.", hold: "never" }]])}`,
  });
  headers.authorization = `Bearer ${machine}`;
  assert.match((await ask(`/${id}/turns`, { text: "Hello" })).error.message, /only they/);
  team.oidc.groups = {};
  team.save();
  assert.match(JSON.stringify(await ask(`/${id}/turns/2`)), /cancel/);
});

test("a link works in Chromium, and tells anybody else why it does not", async (t) => {
  const { team } = await withTracker(t);
  await team.addReplica();
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const token = await team.token("ada");
  const link = await linkFor(team, token);
  for (const [person, status] of [
    ["bob", 403],
    ["ada", 200],
  ]) {
    const page = await browser.newPage({ extraHTTPHeaders: { "x-person": person } });
    assert.equal((await page.goto(link)).status(), status);
  }
  assert.equal(await team.call(token, "tracker__who"), "ada");
});
