// usage: node sdk_calls.js [-c IN_FLIGHT] [--seconds S] (--url URL | -- COMMAND...)
// The driver's workload and report, through the TypeScript SDK's client. It warms up as the
// driver does with --settle.

import { parseArgs } from "node:util";

import { sdkClient } from "./sdk.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    "in-flight": { type: "string", short: "c", default: "1" },
    seconds: { type: "string", default: "2" },
    url: { type: "string" },
  },
});
const { client, connected } = sdkClient(
  { url: values.url, command: positionals },
  values.url ? "auto" : "legacy",
);
await connected;
await client.listTools();

let number = 0;
let errors = 0;

async function callUntil(end, latencies) {
  for (let started; (started = performance.now()) < end;) {
    const text = `${++number}-`.padEnd(64, "x");
    const result = await client.callTool({ name: "echo", arguments: { text } });
    if (result.content[0].text === text && !result.isError)
      latencies.push(performance.now() - started);
    else ++errors;
  }
}

async function run() {
  const latencies = [];
  const started = performance.now();
  const before = process.cpuUsage();
  const end = started + values.seconds * 1000;
  await Promise.all(Array.from({ length: values["in-flight"] }, () => callUntil(end, latencies)));
  const { user, system } = process.cpuUsage(before);
  const calls = latencies.length;
  const calls_per_s = (calls * 1000) / (performance.now() - started);
  latencies.sort((a, b) => a - b);
  const percentile = (share) => latencies[Math.floor(calls * share)] * 1000;
  const self_cpu_us = (user + system) / calls;
  return {
    calls,
    calls_per_s,
    p50_us: percentile(0.5),
    p99_us: percentile(0.99),
    self_cpu_us,
    errors,
  };
}

for (let best = 0, levelPasses = 0; levelPasses < 2;) {
  const rate = (await run()).calls_per_s;
  levelPasses = rate > 1.03 * best ? 0 : levelPasses + 1;
  best = Math.max(best, rate);
}
console.log(JSON.stringify(await run()));
await client.close();
process.exitCode = errors === 0 ? 0 : 1;
