// usage: soak.mjs MINUTES FOLDER
// Saturates a gateway while its clients come and go and its servers are killed.

import { join } from "node:path";

import { cpuSeconds, usage } from "../harness/proc.mjs";
import { pause, TemporaryHome, until } from "../harness/temporary_home.mjs";
import { ClientPool } from "./clients.mjs";
import { drive, steadyServer } from "./driver.mjs";
import { Samples } from "./resource_growth.mjs";
import { CallRecords } from "./call_records.mjs";
import { HttpKilledServer, StdioKilledServer } from "./killed_servers.mjs";

const crowdSize = 64;
/// The crowd alone would leave the gateway waiting for Node.
const driverInFlight = 32;
/// Each of four servers then dies four times in 30 s, and the breaker allows five.
const killEveryMs = 2000;
/// Short, so that the sessions that clients leave behind level off within the warm-up.
const sessionTimeoutMs = 5000;
/// The driver is a client of one server, and so has a copy of its own, which must end after it.
const lingerMs = 5000;

const seconds = Number(process.argv[2]) * 60;
const samplesPath = join(process.argv[3], "soak.tsv");

const site = new TemporaryHome();
const victims = [];
for (const era of ["legacy", "modern"]) {
  victims.push(new StdioKilledServer(site, era), await new HttpKilledServer(site, era).start());
}
const entries = Object.fromEntries(victims.map(({ name, entry }) => [name, entry]));
site.configure({ ...entries, ...steadyServer }, { lingerMs, gateway: { sessionTimeoutMs } });
const gateway = await site.serve();

async function allConnected() {
  for (const { name } of [...victims, { name: "steady" }]) {
    const series = `server_status{server="${name}",status="connected"}`;
    await until(`${name} to connect`, () => gateway.metric(series));
  }
}

/// Once the clients have left, the gateway must be as it was before they came.
async function cameToRest(before) {
  await allConnected();
  let left;
  const isAtRest = async () => {
    const { descriptors, processes } = usage(gateway.pid);
    left = {
      descriptors: descriptors - before.descriptors,
      processes: processes - before.processes,
      sessions: await gateway.metric("sessions"),
      calls: await gateway.metric("calls_in_flight"),
    };
    await pause(200);
    return Object.values(left).every((count) => count <= 0);
  };
  // The gateway counts a client as gone only after a minute, and its copy lingers from then on.
  await until("rest", isAtRest, 60 + 20).catch(() =>
    ledger.fault(`left over: ${JSON.stringify(left)}`),
  );
}

await allConnected();
// Until the connections of the start have left their pool.
await pause(5000);
const before = usage(gateway.pid);

const ledger = new CallRecords();
const crowd = new ClientPool(gateway.port, victims, ledger);
const samples = new Samples(gateway.pid, samplesPath);
const started = performance.now();
const elapsed = () => (performance.now() - started) / 1000;
const kills = () => victims.reduce((sum, victim) => sum + victim.kills, 0);
let driven = 0;

/// Repeats a step until the time is up, or the run has failed beyond doubt.
async function repeat(step) {
  for (let round = 0; elapsed() < seconds && ledger.faults.length < 100; ++round) {
    await step(round).catch((error) => ledger.fault(error.message));
  }
  crowd.leave();
}

await Promise.all([
  crowd.run(crowdSize),
  repeat(async () => {
    const load = { seconds: Math.min(5, seconds - elapsed() + 0.1), inFlight: driverInFlight };
    const report = await drive(site, gateway.port, load);
    driven += report.calls;
  }),
  repeat(async (round) => {
    await pause(killEveryMs);
    await victims[round % victims.length].crash(gateway);
  }),
  repeat(async (round) => {
    await pause(1000);
    const row = samples.take({ calls: ledger.verified + driven, kills: kills() });
    if (round % 60 === 59) console.error(JSON.stringify(row));
  }),
]);
const took = elapsed();
const busy = cpuSeconds(gateway.pid) / took;

const verdicts = samples.verdicts();
for (const { name, flat } of verdicts) if (!flat) ledger.fault(`${name} grew`);
await cameToRest(before).catch((error) => ledger.fault(error.message));
const atRest = usage(gateway.pid);
ledger.audit(victims.map((victim) => victim.journal));
gateway.kill("SIGTERM");
const status = await Promise.race([gateway.ended, pause(20_000, "no end")]);
if (status !== 0) ledger.fault(`the gateway's exit: ${status}, ${gateway.err.slice(-300)}`);

const total = ledger.verified + driven;
console.log(`${total} verified calls in ${took.toFixed(0)} s, ${(total / took).toFixed(0)} a second
  ${ledger.verified} by ${ledger.clients} clients to the servers that were killed, \
with ${(ledger.bytes / 2 ** 20).toFixed(0)} MiB each way and ${ledger.writes} writes
  ${driven} by the driver to a server that was not
${kills()} kills; ${ledger.abandoned} calls abandoned by their client
Failed as connection_lost during a kill: ${JSON.stringify(Object.fromEntries(ledger.excused))}
The gateway used ${(busy * 100).toFixed(0)}% of a core`);
console.table(
  Object.fromEntries(
    verdicts.map(({ name, ...row }) => [
      name,
      { before: before[name], ...row, after: atRest[name] },
    ]),
  ),
);
console.log(`${ledger.faults.length} faults. The samples are in ${samplesPath}`);
process.exit(ledger.faults.length === 0 ? 0 : 1);
