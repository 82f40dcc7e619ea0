// One limit's trial: a home of its own, Troupe under a cap on memory, and the two sides.

import assert from "node:assert/strict";

import { Client } from "../harness/client.mjs";
import { statusField } from "../harness/proc.mjs";
import { nodeServer, pause, TemporaryHome, until } from "../harness/temporary_home.mjs";

export const KiB = 1 << 10;
export const MiB = 1 << 20;

/// For each process, of heap and stacks.
const memoryCap = 1024 * MiB;
const quickSeconds = 5;

/// The entry for server.mjs.
export const mock = (options = {}) =>
  nodeServer(new URL("server.mjs", import.meta.url), JSON.stringify(options));

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

export class Trial extends TemporaryHome {
  prefix = ["prlimit", `--data=${memoryCap}`];
  notes = [];
  peakKib = 0;

  start(args, options) {
    const child = super.start(args, options);
    const sample = () =>
      (this.peakKib = Math.max(this.peakKib, statusField(child.pid, "VmHWM") || 0));
    const sampling = setInterval(sample, 20);
    this.atClose(sample);
    this.atClose(() => clearInterval(sampling));
    child.ended.then(() => clearInterval(sampling));
    return child;
  }

  /// The entry for server.mjs over HTTP.
  async remote(options = {}) {
    const { command, args } = mock({ ...options, http: true });
    const child = this.spawn([command, ...args]);
    return { url: `http://127.0.0.1:${await until("the mock", () => Number(child.out))}/mcp` };
  }

  /// Starts the daemon as a child, so that it is under the cap and ends with the trial.
  async daemon() {
    const child = this.start(["daemon", "start", "--foreground"]);
    await until("the daemon", () => {
      assert(child.exitCode === null, `the daemon ended: ${child.err}`);
      return this.run("daemon", "status").catch(() => false);
    });
    return child;
  }

  client(gateway, headers) {
    const made = new Client(gateway.port, headers);
    this.atClose(() => made.close());
    return made;
  }

  /// Starts a gateway in front of one server, `m`, and gives a modern client of it.
  async clientOf(entry = mock(), settings = {}) {
    this.configure({ m: entry }, settings);
    this.gateway = await this.serve();
    return this.client(this.gateway);
  }

  /// `attempt` must give `expected`.
  async works(what, expected, attempt) {
    const started = performance.now();
    const outcome = await attempt();
    assert(outcome === expected, `${what}: got ${String(outcome).slice(0, 200)}`);
    this.#note(`${what}: works`, started);
  }

  /// `attempt` must throw a message that matches, soon after the time that the limit allows it.
  async refuses(what, pattern, attempt, afterSeconds = 0) {
    const started = performance.now();
    const late = pause((afterSeconds + quickSeconds) * 1000, "no quick error");
    const outcome = await Promise.race([
      attempt().then(
        () => "no error",
        (error) => error,
      ),
      late,
    ]);
    assert(outcome instanceof Error, `${what}: ${outcome}`);
    const message = outcome.message.replaceAll(this.folder, "").replace(/\s+/g, " ");
    assert(pattern.test(message), `${what}: the error is ${message.slice(0, 400)}`);
    assert(performance.now() - started > afterSeconds * 950, `${what}: too early, ${message}`);
    this.#note(`${what}: ${message.slice(0, 220)}`, started);
  }

  #note(text, started) {
    this.notes.push(`${text} [${((performance.now() - started) / 1000).toFixed(2)} s]`);
  }
}

/// Throws a response that is not a success.
export function accepted(response) {
  if (response.status >= 300) throw new Error(`${response.head.split("\r")[0]} ${response.body}`);
  return response;
}
