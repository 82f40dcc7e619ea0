// No descriptors left: a clear error, no busy loop, and recovery.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";

import { commandLine, cpuSeconds, descendants } from "../harness/proc.mjs";
import { pause, until } from "../harness/temporary_home.mjs";
import { LineClient } from "./line_client.mjs";
import { mock, times } from "./trial.mjs";

const noneLeft = /no file descriptors are left|too many open files/i;

/// Lets a running process open only `spare` more, and gives the function that undoes that.
function starve(pid, spare = 0) {
  const open = new Set(readdirSync(`/proc/${pid}/fd`).map(Number));
  const free = times(open.size + spare + 1, (number) => number).filter((each) => !open.has(each));
  const limit = (soft) => execFileSync("prlimit", [`--pid=${pid}`, `--nofile=${soft}:`]);
  limit(free[spare]);
  return () => limit(1024);
}

function staysCalm(trial, pid) {
  return trial.works("under 5% of a core meanwhile", true, async () => {
    const before = cpuSeconds(pid);
    await pause(1000);
    return cpuSeconds(pid) - before < 0.05;
  });
}

export default {
  async "no descriptors: the gateway's clients"(trial) {
    const early = await trial.clientOf();
    await early.text("m__ping");
    const relieve = starve(trial.gateway.pid);
    const waiting = trial.client(trial.gateway).text("m__ping");
    await staysCalm(trial, trial.gateway.pid);
    await trial.works("an open connection", "pong", () => early.text("m__ping"));
    await trial.works("the log says why", true, () => noneLeft.test(trial.gateway.err));
    relieve();
    await trial.works("the connection that waited", "pong", () => waiting);
  },

  async "no descriptors: more clients than `ulimit -n`"(trial) {
    trial.prefix.push("--nofile=128");
    const client = await trial.clientOf();
    await client.text("m__ping");
    // One by one, since a connection that has sent nothing yet would make room for the next.
    const calls = times(200, async (index) => {
      await pause(5 * index);
      return trial.client(trial.gateway).text("m__sleep", { seconds: 2 });
    });
    const outcomes = await Promise.allSettled(calls);
    const refusal = outcomes.find(({ reason }) => /503/.test(reason?.message))?.reason;
    await trial.refuses("200 at once", /96 connections.*ulimit/, () => Promise.reject(refusal));
    await trial.works("some are served", true, () => outcomes.some(({ value }) => value));
    await trial.works("a later one", "pong", () => trial.client(trial.gateway).text("m__ping"));
  },

  async "no descriptors: restarting a server"(trial) {
    const entry = { ...mock(), stateless: true };
    const client = await trial.clientOf(entry, { reconnect: { ladderMs: [100, 200] } });
    await client.text("m__ping");
    const { pid } = trial.gateway;
    const relieve = starve(pid);
    // Not even the descriptors that the server's end frees may be used again.
    execFileSync("prlimit", [`--pid=${pid}`, "--nofile=3:"]);
    process.kill(
      descendants(pid).find((each) => commandLine(each)[0] === process.execPath),
      "SIGKILL",
    );
    await until("the server's end", () => descendants(pid).length === 0);
    await trial.refuses("a call", noneLeft, () => client.text("m__ping"));
    await staysCalm(trial, pid);
    relieve();
    await trial.works("a later call", "pong", () => client.text("m__ping"));
  },

  async "no descriptors: calling a remote server"(trial) {
    const client = await trial.clientOf(await trial.remote(), {
      reconnect: { ladderMs: [100, 200] },
    });
    await client.text("m__ping");
    // Until the pool has closed its idle connections.
    await pause(4500);
    const relieve = starve(trial.gateway.pid);
    await trial.refuses("a call", noneLeft, () => client.text("m__ping"));
    await staysCalm(trial, trial.gateway.pid);
    relieve();
    await trial.works("a later call", "pong", () => client.text("m__ping"));
  },

  async "no descriptors: the daemon"(trial) {
    trial.configure({ m: mock() });
    const daemon = await trial.daemon();
    const attached = () => new LineClient(trial, ["attach"]).initialize();
    const early = await attached();
    await early.text("m__ping");
    let relieve = starve(daemon.pid);
    const waiting = attached();
    await staysCalm(trial, daemon.pid);
    await trial.works("an attached client", "pong", () => early.text("m__ping"));
    await trial.works("the log says why", true, () => noneLeft.test(trial.read("home/daemon.log")));
    relieve();
    await trial.works("the client that waited", "pong", async () =>
      (await waiting).text("m__ping"),
    );
    // Each stage of attaching is the one that finds none.
    for (let spare = 1; spare <= 6; ++spare) {
      relieve = starve(daemon.pid, spare);
      const outcome = await attached()
        .then((client) => client.text("m__ping"))
        .catch((error) => error.message);
      assert(outcome === "pong" || noneLeft.test(outcome), `with ${spare} to spare: ${outcome}`);
      relieve();
    }
    await trial.works("a later client", "pong", async () => (await attached()).text("m__ping"));
  },

  async "no descriptors: a command"(trial) {
    trial.configure({ m: mock() }, { reconnect: { ladderMs: [] } });
    const { prefix } = trial;
    await trial.works(
      "each limit from 4 up gives a clear error, until it is enough",
      true,
      async () => {
        for (let limit = 4; limit < 64; ++limit) {
          trial.prefix = [...prefix, `--nofile=${limit}`];
          const outcome = await trial.run("call", "m", "ping").catch((error) => error.message);
          if (outcome === "pong\n") return true;
          // The mock inherits the limit, and needs more than Troupe does.
          if (/exited|signal/.test(outcome)) return true;
          assert(
            noneLeft.test(outcome) && /status \d+\)/.test(outcome),
            `with ${limit}: ${outcome}`,
          );
        }
      },
    );
  },
};
