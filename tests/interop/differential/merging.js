// usage: node merging.js TROUPE
// What becomes of MCP Apps, tasks, instructions and a server's own methods where a gateway has
// several servers or several clients.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Agent } from "./line_peer.js";
import { hears, here, packaged, Sandbox } from "./sandbox.js";

const apps = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } } };
const app = (...args) => ({ command: process.execPath, args: [here("app_server.js"), ...args] });
const everything = { command: process.execPath, args: [packaged("server-everything"), "stdio"] };
const names = (items) => items.map(({ name }) => name);

function configured(t, servers) {
  const sandbox = new Sandbox(t);
  sandbox.configure(servers, { gateway: { listWaitMs: 60_000 } });
  return sandbox;
}

test("a client without apps sees no tool that is only for them", async (t) => {
  const sandbox = configured(t, { a: app("a") });
  const agent = await Agent.of(sandbox, ["attach"]);
  assert.deepEqual(await agent.tools(), [{ name: "a__show", inputSchema: { type: "object" } }]);
  assert.deepEqual(names((await sandbox.json(["tools"])).tools), ["mcp__a__show"]);
});

for (const words of [["attach"], ["serve", "--stdio"]])
  test(`each of two copies of an app gets its own view's calls through ${words[0]}`, async (t) => {
    const agent = await Agent.of(configured(t, { a: app("a"), b: app("b") }), words, apps);
    const tools = await agent.tools();
    assert.deepEqual(names(tools), ["a__poll", "a__show", "b__poll", "b__show"]);
    const [ofA, ofB] = [1, 3].map((index) => tools[index]._meta.ui.resourceUri);
    assert.deepEqual([ofA, ofB], ["ui://troupe/a/app/view.html", "ui://troupe/b/app/view.html"]);
    const { resources } = (await agent.ask("resources/list")).result;
    assert.deepEqual(resources.map(({ uri }) => uri), [ofA, ofB]);

    const { contents } = (await agent.ask("resources/read", { uri: ofB })).result;
    assert.deepEqual(contents, [{ uri: ofB, text: "view of b" }]);
    assert.equal(await agent.call("poll"), "poll of b");
    // With both open, a guess could write to the wrong server.
    await agent.call("a__show");
    assert.match((await agent.call("poll")).message, /several servers/);
  });

test("the official app works among other servers", async (t) => {
  const official = { command: process.execPath, args: [packaged("server-basic-vanillajs"), "--stdio"] };
  const agent = await Agent.of(configured(t, { official, a: app("a") }), ["attach"], apps);
  const tool = (await agent.tools()).find(({ name }) => name === "official__get-time");
  const { contents } = (await agent.ask("resources/read", { uri: tool._meta.ui.resourceUri })).result;
  assert.match(contents[0].text, /<html/);
  assert.match(await agent.call("get-time"), /^\d{4}-/);
});

test("clients share a copy only if their capabilities are equal, or the entry says so", async (t) => {
  const sandbox = configured(t, { a: app("a"), b: { ...app("b"), share: "project" } });
  for (const server of ["a", "b"])
    for (const capabilities of [apps, {}, apps]) {
      const agent = await Agent.of(sandbox, ["attach", server], capabilities);
      const show = (await agent.tools()).find(({ name }) => name === "show");
      assert.equal("_meta" in show, server === "a" && capabilities === apps);
    }
  // A command can do with any copy.
  await sandbox.run(["list"]);
  const { copies } = await sandbox.json(["ps"]);
  assert.deepEqual(names(copies), ["a", "a", "b"]);
  assert.deepEqual(copies[1].differsIn, ["its clients' capabilities"]);
});

test("over HTTP a server hears of its client's capabilities too", async (t) => {
  const sandbox = configured(t, { a: app("a") });
  const [url] = /http:\S+/.exec(await hears(sandbox.start(["serve", "--http", "127.0.0.1:0"]).stderr, /mcp\n/));
  for (const [path, capabilities] of [["/a", apps], ["/a", {}], ["", apps], ["", {}]]) {
    const headers = { "content-type": "application/json", accept: "application/json" };
    const post = (method, params) =>
      fetch(url + path, { method: "POST", headers, body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }) });
    const greeting = await post("initialize", { protocolVersion: "2025-11-25", capabilities });
    headers["mcp-session-id"] = greeting.headers.get("mcp-session-id");
    assert.equal((await (await post("tools/list")).text()).includes("resourceUri"), capabilities === apps);
  }
});

test("a server's own method is no way around a filter on its tools", async (t) => {
  const sandbox = configured(t, { open: app("a"), limited: { ...app("b"), disabledTools: ["poll"] } });
  const ask = async (words) => (await Agent.of(sandbox, words)).ask("acme/run");
  assert.deepEqual((await ask(["attach", "open"])).result, { ran: true });
  assert.equal((await ask(["attach", "limited"])).error.code, -32601);
  assert.equal((await ask(["attach"])).error.code, -32601);
});

test("a tool that needs a task works for a client of all servers and for a command", async (t) => {
  const sandbox = configured(t, { e: everything });
  const agent = await Agent.of(sandbox, ["attach"]);
  const tool = (await agent.tools()).find(({ name }) => name === "e__simulate-research-query");
  assert.equal(tool.execution, undefined);
  const [merged, command] = await Promise.all([
    agent.call(tool.name, { topic: "owls" }),
    sandbox.run(["call", "e", "simulate-research-query", "topic=bats"]),
  ]);
  assert.match(merged, /Research Report: owls/);
  assert.match(command.out, /Research Report: bats/);
});

test("clients of one process do not see each other's tasks", async (t) => {
  const sandbox = configured(t, { e: { ...everything, share: "project" } });
  const [one, other] = [await Agent.of(sandbox, ["attach", "e"]), await Agent.of(sandbox, ["attach", "e"])];
  const asked = { name: "simulate-research-query", arguments: { topic: "owls" }, task: {} };
  const { taskId } = (await one.ask("tools/call", asked)).result.task;
  assert.equal((await one.ask("tasks/list")).result.tasks.length, 1);
  assert.deepEqual((await other.ask("tasks/list")).result.tasks, []);
  for (const method of ["tasks/get", "tasks/result", "tasks/cancel"])
    assert.equal((await other.ask(method, { taskId })).error.message, "unknown task");
});

test("servers share the instructions that Claude Code keeps, and doctor says what is cut", async (t) => {
  const sandbox = configured(t, { a: app("a"), b: app("b"), c: app("c") });
  await (await Agent.of(sandbox, ["attach"])).tools();
  const { instructions } = (await Agent.of(sandbox, ["attach"])).server;
  for (const name of "abc") {
    assert.ok(instructions.slice(0, 4096).includes(`${name} comes first.`));
    assert.ok(instructions.includes(`${name} comes last.`));
  }
  const lengths = instructions.split(/## [^\n]*/).slice(1, 4).map((part) => part.length);
  assert.ok(Math.min(...lengths) > 1250);
  for (const { findings } of (await sandbox.json(["doctor"])).servers)
    assert.match(findings.find(({ kind }) => kind === "instructions_cut").message, /last \d{3} bytes/);
});

test("a list that is over the limit is reported, and hides no other list", async (t) => {
  const sandbox = configured(t, { big: app("big", "10000"), a: app("a") });
  const alone = await Agent.of(sandbox, ["attach", "big"]);
  assert.match((await alone.ask("resources/list")).error.message, /limit of 10000 items/);
  assert.deepEqual(names((await alone.ask("prompts/list")).result.prompts), ["hello"]);
  const merged = await Agent.of(sandbox, ["attach"]);
  const { resources, _meta } = (await merged.ask("resources/list")).result;
  assert.deepEqual(names(resources), ["a"]);
  assert.match(_meta["troupe/incomplete"].big, /limit of 10000 items/);
  assert.match((await merged.notified("notifications/message")).params.data.big, /limit/);
});
