// usage: node access.js BIN
// Who gets in, and what each role can do.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { after, test } from "node:test";

import {
  button,
  choose,
  dialog,
  invite,
  launchBrowser,
  promptBox,
  visit,
} from "./support/browser.js";
import { eventually, root, Sandbox } from "./support/sandbox.js";
import { makeKeys, SocketClient } from "./support/socket_client.js";

const browser = await launchBrowser();
after(() => browser.close());

const declarations = fs.readFileSync(`${root}/apps/web/src/api/operations.ts`, "utf8");
const operations = [...declarations.matchAll(/^ {2}"?([\w.]+)"?: \[/gm)].map((match) => match[1]);

async function statusOf(url, headers, path = "/") {
  const [response] = await once(http.get(new URL(path, url), { headers }), "response");
  response.destroy();
  return response.statusCode;
}

test("the printed link works once, and its browser stays logged in", async (t) => {
  const url = await Sandbox.for(t).open();
  const page = await visit(t, browser, url);
  await promptBox(page).waitFor();
  assert.doesNotMatch(page.url(), /login/);
  await page.reload();
  await promptBox(page).waitFor();
  await (
    await visit(t, browser, url)
  )
    .getByText("This link has been used or has expired.")
    .waitFor();
  await (await visit(t, browser, page.url())).getByText("This browser is not logged in.").waitFor();
  await choose(page, "More", "Log out");
  await button(dialog(page), "Log out").click();
  await page.getByText("Your login has ended.").waitFor();
});

test("the link goes to the browser, and only the link to stdout", async (t) => {
  const box = Sandbox.for(t);
  await box.run("mkfifo", "opened");
  box.environment.BROWSER = box.write(
    `${box.bin}/opener`,
    `#!/bin/sh\necho "$1" > ${box.project}/opened`,
    0o700,
  );
  assert.equal(
    await box.run("troupe", "web", "--listen", "127.0.0.1:0"),
    await box.run("cat", "opened"),
  );
});

test("no operation works without a login, and a signature fits one socket and origin", async (t) => {
  const url = await Sandbox.for(t).open();
  const [client, other] = [await SocketClient.connect(url), await SocketClient.connect(url)];
  for (const op of ["overview", "people.list", "changes", "terminal.open"])
    await assert.rejects(client.ask(op), { code: "needs_auth" });
  const keys = await makeKeys();
  await assert.rejects(client.ask("login", await other.loginFor(url, keys)), /signature is wrong/);
  await assert.rejects(
    client.ask("login", await client.loginFor(url, keys, "http://127.0.0.1:1")),
    /signature is wrong/,
  );
  await assert.rejects(client.ask("login", { key: "?", signature: 5 }), { code: "usage" });
  assert.equal((await client.ask("login", await client.loginFor(url, keys))).role, "owner");
  other.socket.send("x".repeat(20_000));
  assert.equal(await other.closed, 1009);
  client.socket.send("not JSON");
  assert.equal(await client.closed, 1008);
});

test("Host and Origin are checked, also for the socket", async (t) => {
  const url = await Sandbox.for(t).open();
  const { port } = new URL(url);
  assert.equal(await statusOf(url, {}), 200);
  assert.equal(await statusOf(url, { Host: `localhost:${port}` }), 200);
  assert.equal(await statusOf(url, { Host: `rebound.example:${port}` }), 403);
  assert.equal(await statusOf(url, { Origin: "http://127.0.0.1:1" }), 403);
  for (const path of ["/chats", "/mcp", "/assets/../../etc/passwd"])
    assert.equal(await statusOf(url, {}, path), 404);
  const rebound = {
    origin: `http://rebound.example:${port}`,
    headers: { Host: `rebound.example:${port}` },
  };
  for (const options of [
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
    { origin: undefined },
    rebound,
  ])
    await assert.rejects(SocketClient.connect(url, options), /403/);
});

test("a page on another port neither gets nor uses the login", async (t) => {
  const url = await Sandbox.for(t).open();
  const page = await visit(t, browser, url, { leavesOrigin: true });
  await promptBox(page).waitFor();
  const cookies = [];
  const neighbour = http.createServer((request, response) => {
    cookies.push(request.headers.cookie);
    response.end("<!doctype html>");
  });
  await once(neighbour.listen(0, "127.0.0.1"), "listening");
  t.after(() => neighbour.close().closeAllConnections());
  await page.goto(`http://127.0.0.1:${neighbour.address().port}/`);
  const found = await page.evaluate(async (host) => {
    const socket = new WebSocket(`ws://${host}/socket`);
    const opened = await new Promise(
      (resolve) => (socket.onopen = socket.onerror = ({ type }) => resolve(type)),
    );
    return [opened, document.cookie, localStorage.length, await indexedDB.databases()];
  }, new URL(url).host);
  assert.deepEqual(found, ["error", "", 0, []]);
  assert(cookies.length > 0 && cookies.every((cookie) => cookie === undefined));
});

test("beyond loopback it needs TLS", async (t) => {
  const box = Sandbox.for(t);
  const first = await box.open();
  await assert.rejects(box.run("troupe", "web", "--listen", "0.0.0.0:0"), ({ stderr }) =>
    /without TLS.*--cert-file/s.test(stderr),
  );
  assert.equal(await statusOf(first, {}), 200);
  await box.run(
    "openssl",
    ..."req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout k.pem -out c.pem -subj /CN=localhost".split(
      " ",
    ),
  );
  const url = await box.open(
    "--listen",
    "localhost:0",
    "--cert-file",
    "c.pem",
    "--key-file",
    "k.pem",
  );
  assert.match(url, /^https:/);
  await promptBox(await visit(t, browser, url, { ignoreHTTPSErrors: true })).waitFor();
});

test("a viewer can use no operation that changes anything", async (t) => {
  const box = Sandbox.for(t);
  const owner = await SocketClient.logIn(await box.open("--demo"));
  const [viewer, member] = [
    await owner.invite("Vera", "viewer"),
    await owner.invite("Max", "member"),
  ];
  // Any operation that the page knows and that is not listed here must be refused.
  const reads =
    `ping changes overview files.find people.list people.show people.logOut chat.earlier chat.events
    chat.status chat.checkpoints chat.diff chat.rules servers.status servers.entries servers.tools servers.calls
    servers.callDetails terminal.list terminal.read files.list files.read files.download files.search
    git.status git.diff git.log git.show git.refs preview.tabs preview.frame`.split(/\s+/);
  assert(operations.length > 100);
  for (const op of operations.filter((each) => !reads.includes(each)))
    await assert.rejects(viewer.ask(op), { code: "denied" }, op);
  for (const op of [
    "people.invite",
    "people.revoke",
    "accounts.logIn",
    "accounts.remove",
    "tunnel.link",
  ])
    await assert.rejects(member.ask(op), /only the owner/);
  assert((await viewer.ask("servers.status")).servers.every(({ status }) => status === "idle"));
});

test("somebody who is invited to one project sees nothing of another", async (t) => {
  const box = Sandbox.for(t);
  const own = box.project;
  await box.open();
  const owner = await SocketClient.logIn(await box.open("--demo"));
  const chat = await owner.runTurn("A secret");
  await owner.ask("people.show", { chat });
  const viewer = await owner.invite("Vera", "viewer", own);
  assert.deepEqual((await viewer.ask("overview", { chatsEach: 9 })).chats, []);
  assert.deepEqual(
    (await viewer.ask("overview", { search: "secret" })).projects.map(({ path }) => path),
    [own],
  );
  assert.doesNotMatch(JSON.stringify(await viewer.ask("people.list")), /tea-shop/);
  await assert.rejects(viewer.ask("chat.earlier", { chat }), { code: "denied" });
  await assert.rejects(viewer.ask("chat.earlier", { chat, project: own }), {
    code: "unknown_chat",
  });
  await assert.rejects(
    (await owner.invite("Val", "viewer", "")).ask("files.find", { project: "/etc" }),
    { code: "denied" },
  );
});

test("removing somebody closes their page at once, and for good", async (t) => {
  const box = Sandbox.for(t);
  const page = await visit(t, browser, await box.open());
  const guest = await visit(t, browser, await invite(page, "Max", "Member"));
  await page
    .getByRole("group", { name: "Who is here" })
    .getByRole("img", { name: "Max" })
    .waitFor();
  await choose(page, "Actions for Max", "Remove");
  await button(dialog(page), "Remove").click();
  await guest.getByText("Your login has ended.").waitFor();
  await box.troupe("daemon", "restart");
  await guest.reload();
  await guest.getByText("This browser is not logged in.").waitFor();
});

test("--stop lasts, and a damaged file is named and kept", async (t) => {
  const box = Sandbox.for(t);
  const url = await box.open();
  const file = `${box.environment.TROUPE_HOME}/web.json`;
  assert.equal(fs.statSync(file).mode & 0o777, 0o600);
  assert.deepEqual(await box.troupe("web", "--stop"), { stopped: true });
  await box.troupe("daemon", "restart");
  assert.deepEqual(await box.troupe("web", "--stop"), { stopped: false });
  await assert.rejects(statusOf(url, {}), { code: "ECONNREFUSED" });
  await box.troupe("daemon", "stop");
  box.write(file, "{");
  await assert.rejects(box.open(), ({ stdout }) => stdout.includes("web.json is damaged"));
  assert.equal(box.read(file), "{");
});

test("a shell's variables reach only its own project", async (t) => {
  const box = Sandbox.for(t);
  box.environment.PROJECT_SECRET = "made-up";
  const owner = await SocketClient.logIn(await box.open());
  const { path: other } = await owner.ask("project.add", { path: "~" });
  const secretIn = async (client, project) => {
    const { id: terminal } = await client.ask("terminal.open", { project });
    await client.ask("terminal.write", { terminal }, 'echo "<$PROJECT_SECRET>"$((1 + 1))\n');
    for (let seen = "", after; ;) {
      const read = await client.ask("terminal.read", { terminal, after });
      [seen, after] = [seen + (read.bytes ?? ""), read.end];
      if (/<(.*)>2/.test(seen)) return /<([^<]*)>2/.exec(seen)[1];
    }
  };
  assert.deepEqual(
    [await secretIn(owner, box.project), await secretIn(owner, other)],
    ["made-up", ""],
  );
  assert.doesNotMatch(box.read(`${box.environment.TROUPE_HOME}/web.json`), /made-up/);
  await box.troupe("daemon", "restart");
  assert.equal(
    await secretIn(await SocketClient.logIn(owner.origin, owner.keys), box.project),
    "made-up",
  );
  box.environment.PROJECT_SECRET = "another";
  await box.troupe("daemon", "restart");
  const again = await SocketClient.logIn(owner.origin, owner.keys);
  assert.equal(await secretIn(again, box.project), "");
  assert(
    (await again.ask("overview")).projects.find(({ path }) => path === box.project)
      .hasLostVariables,
  );
});

test("a login holds only at the address where it was made", async (t) => {
  const box = Sandbox.for(t);
  const { keys, origin } = await SocketClient.logIn(await box.open());
  const moved = new URL(await box.open("--listen", "127.0.0.2:0")).origin;
  await assert.rejects(SocketClient.logIn(moved, keys), /not logged in/);
  await box.open("--listen", new URL(origin).host);
  assert.equal((await SocketClient.logIn(origin, keys)).me.role, "owner");
});

test("requests without an id cannot pile up", async (t) => {
  const owner = await SocketClient.logIn(await Sandbox.for(t).open("--demo"));
  const chat = await owner.runTurn("Hello");
  const { lastSequence: after } = (await owner.ask("chat.status", { chat })).chat;
  assert(after > 0);
  const viewer = await owner.invite("Vera", "viewer");
  const params = { project: owner.project, chat, after };
  for (let batch = 0; batch < 70; ++batch) {
    for (let sent = 0; sent < 1000; ++sent)
      viewer.socket.send(JSON.stringify({ op: "chat.events", params }));
    await viewer.ask("chat.status", { chat });
  }
  await owner.runTurn("Hello again");
});

test("random parameters and damaged messages leave the daemon working", async (t) => {
  const owner = await SocketClient.logIn(await Sandbox.for(t).open("--demo"));
  const chat = await owner.runTurn("Hello");
  let seed = Number(process.env.TROUPE_SEED ?? 1);
  const below = (bound) => (seed = (seed * 48271) % 2147483647) % bound;
  const pick = (list) => list[below(list.length)];
  const names = [...new Set(declarations.match(/\b[a-z]\w*(?=\??: )/g))].filter(
    (name) => name !== "project",
  );
  const texts = ["", "x", "\0", "\ud800", "x".repeat(5000), chat];
  const values = [
    ...texts,
    0,
    1,
    -1,
    2 ** 53,
    1e300,
    0.5,
    true,
    null,
    [],
    [""],
    [[]],
    {},
    { x: 1 },
  ];
  // A wrong type fails a request at once, so most parameters are left out.
  const randomParams = () =>
    Object.fromEntries(names.filter(() => below(4) === 0).map((name) => [name, pick(values)]));

  const { keys } = await owner.invite("Max", "member");
  let refused = 0;
  for (const op of operations.filter((each) => each !== "people.logOut")) {
    // Each has its own socket, since waiting requests would use up the limit of one.
    const member = await SocketClient.logIn(`${owner.origin}/?project=${owner.project}`, keys);
    for (let round = 0; round < 20; ++round)
      member
        .ask(op, { chat, ...randomParams() })
        .catch(({ code }) => code === "usage" && ++refused);
    await member.ask("ping");
    member.socket.close();
  }
  assert(refused > operations.length);

  for (let round = 0; round < 100; ++round) {
    const client = await SocketClient.connect(owner.origin);
    const bytes = Buffer.from(JSON.stringify({ id: 1, op: "login", params: randomParams() }));
    bytes[below(bytes.length)] = below(256);
    client.socket.removeAllListeners("message").send(bytes, { binary: below(2) === 0 });
    client.socket.close();
    await client.closed;
  }
  await owner.runTurn("Hello again");
});

test("a removed member's queued prompts are cancelled", async (t) => {
  const owner = await SocketClient.logIn(await Sandbox.for(t).open("--demo"));
  const member = await owner.invite("Max", "member");
  const { id: chat } = await owner.ask("chat.start", { options: {} });
  for (const sender of [owner, member, owner])
    await sender.ask("chat.send", { chat, prompt: { text: "Ask me something" } });
  await owner.ask("people.revoke", { person: member.me.id });
  const authors = async () =>
    (await owner.ask("chat.status", { chat })).queue.map((each) => each.author);
  await eventually(async () => assert.deepEqual(await authors(), ["grace"]));
  await owner.ask("chat.remove", { chat });
});

test("a viewer is not shown a server's stderr", async (t) => {
  const box = Sandbox.for(t);
  await box.troupe("add", "broken", "--", "sh", "-c", "echo private words >&2; exit 1");
  const owner = await SocketClient.logIn(await box.open());
  const status = async (client) => JSON.stringify(await client.ask("servers.status"));
  await eventually(async () => assert.match(await status(owner), /private words/));
  assert.doesNotMatch(await status(await owner.invite("Vera", "viewer")), /private words/);
});
