// Calls the server `echo` through the daemon for a second, one call at a time, and prints the median.
// It is a process of its own, so that the driver's other work is not in its times.

import { spawn } from "node:child_process";

import { eachLine } from "../harness/mock.mjs";
import { median } from "../harness/temporary_home.mjs";

const relay = spawn("troupe", ["attach", "echo"], { stdio: ["pipe", "pipe", "inherit"] });
let [lastId, onReply] = [0, () => {}];
eachLine(relay.stdout, (line) => JSON.parse(line).id === lastId && onReply(line));

function ask(method, params) {
  relay.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++lastId, method, params })}\n`);
  return new Promise((resolve) => (onReply = resolve));
}

await ask("initialize", {
  protocolVersion: "2025-11-25",
  capabilities: {},
  clientInfo: { name: "bench", version: "1" },
});
relay.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
const times = [];
for (const end = performance.now() + 1000; performance.now() < end;) {
  const began = performance.now();
  const reply = await ask("tools/call", { name: "echo", arguments: { text: "green tea" } });
  times.push(performance.now() - began);
  if (!reply.includes("green tea")) throw new Error(reply);
}
relay.stdin.end();
console.log(median(times) * 1000);
