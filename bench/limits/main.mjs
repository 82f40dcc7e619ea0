// usage: main.mjs [PATTERN]
// Runs the trials whose names match. It mounts, so start it with scripts/limits.

import { pause } from "../harness/temporary_home.mjs";
import chats from "./chats.mjs";
import clients from "./clients.mjs";
import clocks from "./clocks.mjs";
import descriptors from "./descriptors.mjs";
import disk from "./disk.mjs";
import files from "./files.mjs";
import servers from "./servers.mjs";
import { Trial } from "./trial.mjs";

const capSeconds = 60;
const pattern = new RegExp(process.argv[2] ?? "");
const chosen = (trials) => Object.entries(trials).filter(([name]) => pattern.test(name));
const failures = [];

// Calls that a trial leaves open fail when it ends.
process.on("unhandledRejection", () => {});

async function run([name, body]) {
  const trial = new Trial();
  const overdue = pause(capSeconds * 1000, new Error(`it took over ${capSeconds} s`));
  const failure = await Promise.race([
    body(trial).then(
      () => null,
      (error) => error,
    ),
    overdue,
  ]);
  trial.close();
  const peak = trial.peakKib > 0 ? ` (peak ${Math.ceil(trial.peakKib / 1024)} MiB)` : "";
  console.log(`${failure ? "FAILED" : "ok"}: ${name}${peak}`);
  for (const note of trial.notes) console.log(`    ${note}`);
  if (failure) console.log(`    ! ${failure.message.slice(0, 600)}`);
  failures.push(failure);
}

await Promise.all(chosen(clocks).map(run));
for (const trial of chosen({
  ...servers,
  ...clients,
  ...files,
  ...chats,
  ...disk,
  ...descriptors,
})) {
  await run(trial);
}
const failed = failures.filter(Boolean).length;
console.log(`${failures.length} trials, ${failed} failed`);
process.exit(failed === 0 && failures.length > 0 ? 0 : 1);
