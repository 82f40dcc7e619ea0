// usage: node attach.js TROUPE
// A client must see the same of a server through `troupe attach NAME --` as it does directly.
// docs/gateway.md lists the differences that remain. The script avoids those.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { here, packaged, Sandbox, troupe } from "./sandbox.js";
import { clients, runScript } from "./scripted_client.js";

const apps = { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } };
const profiles = {
  bare: {},
  modern: { roots: {}, sampling: {}, elicitation: { form: {} } },
  full: { roots: { listChanged: true }, sampling: {}, elicitation: { form: {} }, extensions: apps, experimental: { acme: {} } },
};

/** Masks the times and ids that differ between two runs of a server. */
function comparable(transcript) {
  const text = JSON.stringify(transcript)
    .replaceAll(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, "TIME")
    .replaceAll(/[0-9a-f]{32}/g, "ID");
  return JSON.parse(text);
}

/** Gives the transcript. The second run through Troupe has its lists from the cache. */
async function compare(sandbox, client, profile, args, plan = {}) {
  const memory = join(sandbox.root, "memory.jsonl");
  const run = async (command, words) => {
    rmSync(memory, { force: true });
    const env = { ...sandbox.env, MEMORY_FILE_PATH: memory };
    const program = { command, args: words, env, cwd: sandbox.project };
    const roots = [{ uri: pathToFileURL(sandbox.project).href }];
    return comparable(await runScript(clients[client](profiles[profile]), program, roots, plan));
  };
  const direct = await run(process.execPath, args);
  assert.deepEqual(await run(troupe, ["attach", "it", "--", process.execPath, ...args]), direct);
  if (plan.again) {
    await sandbox.run(["daemon", "restart"]);
    assert.deepEqual(await run(troupe, ["attach", "it", "--", process.execPath, ...args]), direct);
  }
  return direct;
}

const succeeded = (transcript, method) =>
  transcript.replies.filter((reply) => reply.method === method && reply.result && !reply.result.isError);

async function runTask(session) {
  session.isRecording = false;
  const asked = { name: "simulate-research-query", arguments: { topic: "owls" }, task: { ttl: 60_000 } };
  const { taskId } = (await session.note("tools/call", asked)).task;
  await session.note("tasks/result", { taskId });
  await session.note("tasks/get", { taskId });
  await session.note("tasks/list");
}

for (const [client, profile] of [["SDK 1", "full"], ["SDK 2", "bare"]]) {
  const named = (server) => `${server} with ${client} and ${profile} capabilities`;

  test(named("server-everything"), async (t) => {
    const calls = [
      ["echo", { message: "Zoë" }],
      ["get-sum", { a: 1, b: "two" }],
      ["get-tiny-image", {}],
      ["get-structured-content", { location: "Chicago" }],
      ["get-annotated-message", { messageType: "error", includeImage: true }],
      ["trigger-long-running-operation", { duration: 0.1, steps: 3 }],
    ];
    if (profile === "full")
      calls.push(["trigger-sampling-request", { prompt: "Hi" }], ["trigger-elicitation-request", {}], ["get-roots-list", {}]);
    // The server asks for its roots a while after the handshake, and logs the answer.
    const before = (session) => profile === "full" && session.ask("tools/call", { name: "get-roots-list" });
    const more = client === "SDK 1" ? runTask : undefined;
    const seen = await compare(new Sandbox(t), client, profile, [packaged("server-everything"), "stdio"], { calls, before, more });
    assert.equal(seen.tools.some(({ name }) => name === "trigger-sampling-request"), profile === "full");
    assert.equal(seen.questions.length, profile === "full" ? 2 : 0);
    assert.equal(seen.notifications.filter(({ method }) => method.endsWith("progress")).length, 3);
    assert.equal(succeeded(seen, "tasks/result").length, more ? 1 : 0);
  });

  test(named("server-filesystem"), async (t) => {
    const sandbox = new Sandbox(t);
    const path = join(sandbox.project, "a.txt");
    const calls = [["write_file", { path, content: "Zoë\n" }], ["read_text_file", { path }], ["read_text_file", { path: "/etc/passwd" }]];
    const seen = await compare(sandbox, client, profile, [packaged("server-filesystem"), sandbox.project], { calls });
    assert.equal(succeeded(seen, "tools/call").length, 2);
  });

  test(named("server-memory"), async (t) => {
    const entities = [{ name: "Ada", entityType: "person", observations: ["writes"] }];
    const calls = [["create_entities", { entities }], ["read_graph", {}], ["open_nodes", {}]];
    const seen = await compare(new Sandbox(t), client, profile, [packaged("server-memory")], { calls });
    assert.equal(succeeded(seen, "tools/call").length, 2);
  });

  test(named("the MCP Apps example"), async (t) => {
    const seen = await compare(new Sandbox(t), client, profile, [packaged("server-basic-vanillajs"), "--stdio"], { again: true });
    assert.match(seen.tools[0]._meta.ui.resourceUri, /^ui:/);
    assert.match(succeeded(seen, "resources/read")[0].result.contents[0].mimeType, /mcp-app/);
  });
}

test("a modern server on SDK 2 with a modern client", async (t) => {
  const calls = [["shout", { text: "hi" }], ["shout", { text: 1 }]];
  // Troupe follows a modern server's tasks itself, so it does not declare them.
  const more = ({ transcript }) => delete transcript.server[0].extensions;
  const seen = await compare(new Sandbox(t), "SDK 2, modern", "modern", [here("../modern_server.js")], { calls, more });
  assert.equal(succeeded(seen, "tools/call")[0].result.resultType, "complete");
});

test("random servers", async (t) => {
  const sandbox = new Sandbox(t);
  const methods = new Set();
  for (let seed = 1; seed <= Number(process.env.SEEDS ?? 12); seed += 1) {
    const client = seed % 2 ? "SDK 1" : "SDK 2";
    const args = [here("random_server.js"), `${seed}`];
    const seen = await compare(sandbox, client, seed % 3 ? "full" : "bare", args, { again: seed % 4 === 0 });
    for (const { method } of [...seen.questions, ...seen.notifications]) methods.add(method);
  }
  const expected = ["acme/question", "elicitation/create", "notifications/acme/event", "notifications/message", "notifications/progress", "sampling/createMessage"];
  assert.deepEqual([...methods].sort(), expected);
});
