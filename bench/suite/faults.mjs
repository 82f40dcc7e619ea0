// Puts every contender through the same faults, and says in a few words what its client saw.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { program } from "../harness/temporary_home.mjs";
import { sdkClient } from "../peers/sdk.js";
import { gateways, startGateway } from "./gateways.mjs";
import { descendants, isAlive } from "../harness/proc.mjs";
import { benchFile, eventually, isListening, onStage } from "./stage.mjs";

const patience = 10;
const sdkName = "TypeScript SDK";
const faulty = (...flags) => [program("faulty-server"), ...flags];
const linesOf = (file) => (existsSync(file) ? readFileSync(file, "utf8").split("\n") : []);

/** Gives `value` or `error` with the time taken, or nothing if patience ran out. */
async function timed(work) {
  const started = performance.now();
  const outcome = await Promise.race([
    work.then(
      (value) => ({ value }),
      (error) => ({ error }),
    ),
    sleep(patience * 1000, null, { ref: false }),
  ]);
  return outcome && { ...outcome, took: `${((performance.now() - started) / 1000).toFixed(2)} s` };
}

const told = (outcome, success) =>
  outcome ? `${outcome.error ? "error" : success} in ${outcome.took}` : `nothing in ${patience} s`;

/** One client's session with a contender. */
class Session {
  constructor(stage, name) {
    Object.assign(this, { stage, name });
  }

  async open(...servers) {
    let target = { command: servers[0] };
    if (this.name !== sdkName) {
      const gateway = await startGateway(this.stage, this.name, servers);
      ({ pid: this.pid, target } = gateway);
      await eventually(() => !isAlive(this.pid) || isListening(gateway.port), patience);
    }
    // A gateway may listen before it is ready.
    const connects = async () => {
      await this.client?.close();
      const { client, connected } = sdkClient(target);
      this.client = client;
      return connected.then(
        () => true,
        () => false,
      );
    };
    if (!(await eventually(connects, patience / 2))) throw new Error("no handshake");
    const listed = async () =>
      this.client.getServerCapabilities().tools &&
      (this.tools = (await this.client.listTools()).tools).length > 0;
    if (!(await eventually(listed, 2 * patience))) throw new Error("no tools");
  }

  async call(tool, given = {}) {
    const { name } = this.tools.find((each) => each.name.split("__").at(-1) === tool);
    const result = await this.client.callTool({ name, arguments: given });
    if (result.isError) throw new Error(result.content[0].text);
    return result.content[0].text;
  }

  async echo() {
    if ((await this.call("echo", { text: "here" })) !== "here") throw new Error("a wrong reply");
  }
}

const trials = {
  async "The server crashes during a write"(session, home) {
    await session.open(faulty());
    const file = join(home, "written");
    const write = await timed(session.call("write", { file, text: "once", crash: true }));
    const works = await eventually(
      () => timed(session.echo()).then((next) => next && !next.error),
      patience,
    );
    const runs = linesOf(file).filter((line) => line === "once").length;
    return `${told(write, "success")}; ran ${runs === 1 ? "once" : `${runs} times`}; session ${works ? "goes on" : "is dead"}`;
  },

  async "Every call crashes it, for 5 s"(session, home) {
    const journal = join(home, "journal");
    await session.open(faulty("--journal", journal));
    await eventually(() => timed(session.call("crash")).then(() => false), 5);
    const restarts = linesOf(journal).filter((line) => line.startsWith("start ")).length - 1;
    return restarts === 0 ? "never restarted" : `${restarts} restarts`;
  },

  async "A call hangs, and another follows"(session) {
    await session.open(faulty());
    session.call("hang").catch(() => {});
    return told(await timed(session.echo()), "answered");
  },

  async "One of two servers hangs at its start"(session) {
    if (!gateways[session.name]?.merges) return "takes one server";
    return told(await timed(session.open(faulty(), faulty("--never-answer"))), "other's tools");
  },

  async "A banner on stdout"(session) {
    const outcome = await timed(
      session.open(faulty("--banner", "Welcome")).then(() => session.echo()),
    );
    return outcome && !outcome.error ? "works" : told(outcome);
  },

  async "A banner with no line break"(session) {
    const outcome = await timed(
      session.open(faulty("--bare-banner", "Welcome")).then(() => session.echo()),
    );
    return outcome && !outcome.error ? "works" : told(outcome);
  },

  async "A 32 MiB result"(session) {
    const bytes = 32 << 20;
    await session.open([program("bench-echo-server")]);
    const whole = (text) => text.length === bytes || Promise.reject(new Error("cut short"));
    return told(await timed(session.call("blob", { bytes }).then(whole)), "whole");
  },

  async "SIGKILL of the host, with a server that ignores end of input"(session) {
    const server = faulty("--stubborn");
    if (session.name === sdkName) {
      const host = [
        process.execPath,
        benchFile("peers/sdk_calls.js"),
        "--seconds",
        60,
        "--",
        ...server,
      ];
      session.pid = session.stage.start(host).pid;
      await eventually(() => descendants(session.pid).length > 0, patience);
    } else {
      await session.open(server);
    }
    const family = descendants(session.pid);
    if (family.length === 0) throw new Error("found no server");
    session.stage.adopt(family);
    process.kill(session.pid, "SIGKILL");
    await eventually(() => !family.some(isAlive), 4);
    return `processes left: ${family.filter(isAlive).length}`;
  },
};

function attempt(trial, name) {
  return onStage(async (stage) => {
    const session = new Session(stage, name);
    try {
      return await trial(session, stage.home);
    } finally {
      await session.client?.close();
    }
  });
}

export async function faultTable() {
  const names = [...Object.keys(gateways), sdkName];
  const rows = [["Fault", ...names]];
  for (const [fault, trial] of Object.entries(trials)) {
    const row = [fault];
    for (const name of names) row.push(await attempt(trial, name));
    rows.push(row);
  }
  return rows;
}
