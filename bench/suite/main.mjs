// usage: node main.mjs FOLDER ROUNDS PATTERN
// Started by scripts/bench. Each round runs every contender once, so that all of them meet the
// machine's good and bad moments alike.

import { writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";

import { chart } from "./chart.mjs";
import { crowd } from "./crowd.mjs";
import { faultTable } from "./faults.mjs";
import { footprint, growth } from "./footprint.mjs";
import { gateways } from "./gateways.mjs";
import { oneShot } from "./one_shot.mjs";
import { proxying } from "./proxies.mjs";
import { report, table } from "./report.mjs";
import { speed } from "./speed.mjs";
import { onStage } from "./stage.mjs";
import { tokens } from "./tokens.mjs";

const [folder, rounds, pattern] = process.argv.slice(2);
const wanted = new RegExp(pattern);
const groups = { ...proxying, ...speed, ...tokens, ...oneShot, ...crowd, ...footprint, ...growth };
const chosen = Object.entries(groups)
  .flatMap(([group, contenders]) =>
    Object.entries(contenders).map(([name, run]) => ({ group, name, run })),
  )
  .filter(({ group, name }) => wanted.test(`${group}: ${name}`));
if (chosen.length === 0 && !wanted.test("faults")) {
  console.error(`error: no run matches ${pattern}`);
  process.exit(2);
}

const results = {};
for (let round = 1; round <= rounds && chosen.length > 0; ++round) {
  console.error(`Round ${round} of ${rounds}`);
  for (const { group, name, run } of chosen) {
    const figures = await onStage(run).catch((failure) => {
      console.error(`error: ${group}: ${name}: ${failure.message}`);
      process.exit(1);
    });
    ((results[group] ??= {})[name] ??= []).push(figures);
  }
}

console.log(
  `${cpus().length} cores, ${cpus()[0].model}; Node ${process.versions.node}; rounds: ${rounds}`,
);
if (chosen.length > 0) {
  console.log(`Medians, with the lowest and highest.\n\n${report(results)}`);
  writeFileSync(join(folder, "bench.json"), JSON.stringify(results));
}
if (
  Object.keys(gateways).every(
    (name) => results.sequential?.[`${name}, HTTP`] && results.pipelined?.[`${name}, HTTP`],
  )
)
  writeFileSync(join(folder, "bench.svg"), chart(results));
if (wanted.test("faults")) console.log(`\n${table(await faultTable(), "---")}`);
// Clients whose calls were never answered still have timers.
process.exit(0);
