// What a process costs while it has nothing to do.

import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { program } from "../harness/temporary_home.mjs";
import { relayToEcho, startDaemon } from "./daemon.mjs";
import { startGateway } from "./gateways.mjs";
import {
  descendants,
  nameOf,
  privateMib,
  residentMib,
  statusField,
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
      // Anonymous, as the kernel also calls a program's code private while only one process maps it.
      private_mib:
        [pid, ...keepers].reduce((sum, each) => sum + statusField(each, "RssAnon"), 0) / 1024,
      wake_ups: wakeUps(before, switches([pid, ...keepers])),
    };
  };
}

async function attachedRelay(stage) {
  await startDaemon(stage);
  const driver = [program("bench-driver"), "-n", 1e9, "--seconds", 1];
  const calling = stage.measure([...driver, "--", ...relayToEcho]);
  const find = () => descendants(process.pid).find((pid) => nameOf(pid) === "troupe-relay");
  if (!(await eventually(find, 5))) throw new Error("found no relay");
  await sleep(500);
  const mib = privateMib(find());
  await calling;
  return { mib };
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
  tokens: 1000,
  people: 100,
  resources: 1000,
  subscriptions: 1000,
  listen: 1000,
  chats: 100,
  checkpoints: 100,
};

/** Waking another core can take longer than a whole call, and would hide what a size costs. */
function onOneCore() {
  const [, core] = /^Cpus_allowed_list:\s*(\d+)/m.exec(
    fs.readFileSync("/proc/self/status", "utf8"),
  );
  return ["taskset", "--cpu-list", core];
}

export const growth = {
  tenfold: Object.fromEntries(
    Object.entries(tenfoldSizes).flatMap(([kind, size]) =>
      [size, 10 * size].map((count) => [
        `${kind} ${count}`,
        (stage) => stage.measure([...onOneCore(), program("bench-scale"), kind, count]),
      ]),
    ),
  ),
};
