// usage: flood.mjs MINUTES FOLDER
// One server floods a subscriber that has stalled. Memory must stay flat, and another server's
// calls quick.

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { Client } from "../harness/client.mjs";
import { usage } from "../harness/proc.mjs";
import { listening, median, nodeServer, program, TemporaryHome, until } from "../harness/temporary_home.mjs";
import { drive, steadyServer } from "./driver.mjs";
import { Samples } from "./resource_growth.mjs";

const quickMs = { median: 2, p99: 10 };
/// Far less than the flood brings in a second, and more than a listener's backlog.
const mostGrowthKib = 48 << 10;

/// The flood comes over stdio, except for `remote`. The library's host also has a blocked listener.
const hosts = {
  gateway: (site) => site.serve(),
  remote: (site) => site.serve(),
  library: (site) => listening(site.spawn([program("bench-blocked-listener")])),
};

/// A client that asks for everything, starts the flood and reads no more.
async function stall(port) {
  const client = await new Client(port).initialize();
  await client.ask("resources/list");
  for (const [method, members] of [
    ["resources/subscribe", '"uri":"mock://feed"'],
    ["logging/setLevel", '"level":"debug"'],
  ]) {
    const { error } = await client.ask(method, members);
    if (error) throw new Error(error.message);
  }
  (await client.listen()).socket.pause();
  client.connection.socket.pause();
  client.ask("tools/call", '"name":"flooder__flood","_meta":{"progressToken":1}').catch(() => {});
  return client;
}

/// Medians of `count` runs of sequential calls.
async function latency(site, port, count, seconds, afterEach) {
  const runs = [];
  while (runs.length < count) {
    runs.push(await drive(site, port, { seconds, inFlight: 1 }));
    afterEach?.(runs.at(-1));
  }
  return {
    p50_us: median(runs.map((run) => run.p50_us)),
    p99_us: median(runs.map((run) => run.p99_us)),
  };
}

async function remoteFlooder(site, { command, args }) {
  const child = site.spawn([command, ...args, "--http"]);
  return { url: `http://127.0.0.1:${await until("the flooder", () => Number(child.out))}/mcp` };
}

async function measure(name, seconds, folder) {
  const site = new TemporaryHome();
  const counter = site.write("sent", "");
  const local = nodeServer(new URL("flooder.mjs", import.meta.url), counter);
  const flooder = name === "remote" ? await remoteFlooder(site, local) : local;
  // With no timeout, the gateway cannot save itself by dropping the client.
  site.configure({ flooder, ...steadyServer }, { gateway: { requestTimeoutMs: 0 } });
  const host = await hosts[name](site);
  const calm = await latency(site, host.port, 3, 0.5);
  const calmKib = usage(host.pid).rss_kib;

  const client = await stall(host.port);
  const samples = new Samples(host.pid, join(folder, `flood-${name}.tsv`));
  const sent = [0];
  const flooded = await latency(
    site,
    host.port,
    Math.max(8, 2 * seconds),
    0.5,
    ({ p50_us, p99_us }) => {
      sent.push(Number(readFileSync(counter, "latin1")));
      samples.take({ notifications: sent.at(-1), p50_us, p99_us });
    },
  );
  const verdicts = samples.verdicts();
  const memory = verdicts.find((verdict) => verdict.name === "rss_kib");
  const faults = [
    ...verdicts.filter(({ flat }) => !flat).map((verdict) => `${verdict.name} grew`),
    memory.peak > calmKib + mostGrowthKib && "the flood took too much memory",
    flooded.p50_us > quickMs.median * 1000 && `the median is over ${quickMs.median} ms`,
    flooded.p99_us > quickMs.p99 * 1000 && `the 99th percentile is over ${quickMs.p99} ms`,
    !(sent.at(-1) > sent.at(-3)) && "the flood stopped",
    (await host.metric("calls_in_flight")) !== 1 && "the stalled client's call ended",
    name === "library" && !host.out.includes("blocked") && "the listener heard nothing",
  ].filter(Boolean);
  client.close();
  site.close();

  console.log(`${name}: ${sent.at(-1)} notifications`);
  console.table({
    calm: { ...calm, rss_kib: calmKib },
    flooded: { ...flooded, rss_kib: memory.late, early_kib: memory.early, peak_kib: memory.peak },
  });
  for (const fault of faults) console.log(`FAULT: ${fault}`);
  return faults.length;
}

let faults = 0;
for (const name of Object.keys(hosts)) {
  faults += await measure(name, Number(process.argv[2]) * 20, process.argv[3]);
}
process.exit(faults === 0 ? 0 : 1);
