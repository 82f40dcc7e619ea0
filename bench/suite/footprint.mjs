// What a process costs while it has nothing to do.

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

import { program } from "../harness/temporary_home.mjs";
import { startGateway } from "./gateways.mjs";
import {
  descendants,
  nameOf,
  privateMib,
  residentMib,
  switches,
  wakeUps,
} from "../harness/proc.mjs";
import { eventually } from "./stage.mjs";

const echo = program("bench-echo-server");
const settlingMs = 1500;
const idleMs = 5000;

function idleGateway(name) {
  return async (stage) => {
    const { pid, driver } = await startGateway(stage, name, Array(10).fill([echo]));
    await stage.measure([...driver, "-n", 10, "--min-tools", 20]);
    await sleep(settlingMs);
    const keepers = descendants(pid).filter((each) => nameOf(each) === "troupe-keeper");
    const before = switches([pid, ...keepers]);
    await sleep(idleMs);
    return {
      mib: keepers.reduce((sum, keeper) => sum + privateMib(keeper), residentMib(pid)),
      wake_ups: wakeUps(before, switches([pid, ...keepers])),
    };
  };
}

async function attachedRelay(stage) {
  const daemon = async (verb) => once(stage.start([program("troupe"), "daemon", verb]), "exit");
  await daemon("start");
  try {
    const relay = [program("troupe"), "attach", "echo", "--", echo];
    const calling = stage.measure([
      program("bench-driver"),
      "-n",
      1e9,
      "--seconds",
      1,
      "--",
      ...relay,
    ]);
    const find = () => descendants(process.pid).find((pid) => nameOf(pid) === "troupe-relay");
    if (!(await eventually(find, 5))) throw new Error("found no relay");
    await sleep(500);
    const mib = privateMib(find());
    await calling;
    return { mib };
  } finally {
    await daemon("stop");
  }
}

export const footprint = {
  idle: { Troupe: idleGateway("Troupe"), "mcp-hub": idleGateway("mcp-hub") },
  attach: { "troupe attach": attachedRelay },
};

export const tenfoldSizes = {
  servers: 100,
  tools: 1000,
  scopes: 1000,
  sessions: 100,
  chat: 10_000,
};

export const growth = {
  tenfold: Object.fromEntries(
    Object.entries(tenfoldSizes).flatMap(([kind, size]) =>
      [size, 10 * size].map((count) => [
        `${kind} ${count}`,
        (stage) => stage.measure([program("bench-scale"), kind, count]),
      ]),
    ),
  ),
};
