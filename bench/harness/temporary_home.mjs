// A temporary home, and the programs that run in it.

import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { Connection } from "./connection.mjs";

export { pause };

export const program = (name) => join(process.env.TROUPE_BENCH_BIN, name);

/// The entry for a stdio server that is a Node script.
export const nodeServer = (url, ...args) => ({
  command: process.execPath,
  args: [fileURLToPath(url), ...args],
});

/// Gives the first truthy result of `look`, or throws.
export async function until(what, look, seconds = 20) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await pause(10)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`waited ${seconds} s in vain for ${what}`);
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

const sites = new Set();
process.on("exit", () => sites.forEach((site) => site.close()));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));

export class TemporaryHome {
  /// Put before each of Troupe's programs, as `prlimit` is.
  prefix = [];
  #undo = [];

  constructor() {
    this.folder = mkdtempSync(join(tmpdir(), "troupe-bench-"));
    this.home = this.path("home");
    mkdirSync(this.home, { mode: 0o700 });
    this.env = { PATH: process.env.PATH, HOME: this.home, TROUPE_HOME: this.home };
    sites.add(this);
    this.atClose(() => rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 }));
  }

  path(name) {
    return join(this.folder, name);
  }

  /// Gives the file's path.
  write(name, content, mode = 0o644) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content, { mode });
    return this.path(name);
  }

  read(name) {
    return readFileSync(this.path(name), "utf8");
  }

  configure(mcpServers, settings = {}) {
    return this.write("home/mcp.json", JSON.stringify({ ...settings, mcpServers }));
  }

  /// Gives the child, with `out` and `err` as far as they have come, and `ended` for its status.
  spawn([command, ...args], { keepOutput = true } = {}) {
    const child = spawn(command, args, { cwd: this.folder, env: this.env });
    const kill = () => child.kill("SIGKILL");
    this.atClose(kill);
    child.out = child.err = "";
    child.stdin.on("error", () => {});
    if (keepOutput) child.stdout.setEncoding("utf8").on("data", (data) => (child.out += data));
    child.stderr.setEncoding("utf8").on("data", (data) => (child.err += data));
    child.ended = new Promise((resolve) =>
      child.on("close", (status, signal) => {
        this.#undo = this.#undo.filter((step) => step !== kill);
        resolve(status ?? signal);
      }),
    );
    return child;
  }

  start(args, options) {
    return this.spawn([...this.prefix, program("troupe"), ...args], options);
  }

  /// Runs `troupe` and gives its output. Throws what it said if it fails.
  async run(...args) {
    const child = this.start(args);
    child.stdin.end();
    const status = await child.ended;
    if (status !== 0) throw new Error(`${child.err}${child.out}`.trim() + ` (status ${status})`);
    return child.out;
  }

  /// Starts `troupe serve --http`. The child also has `port` and `metric`.
  serve(...options) {
    const audit = options.includes("--audit-log") ? [] : ["--audit-log", "/dev/null"];
    return listening(this.start(["serve", "--http", "127.0.0.1:0", ...audit, ...options]));
  }

  atClose(step) {
    this.#undo.push(step);
  }

  close() {
    sites.delete(this);
    while (this.#undo.length > 0) this.#undo.pop()();
  }
}

/// Waits until a gateway has printed its address.
export async function listening(child) {
  const address = () => {
    if (child.exitCode !== null) throw new Error(`the gateway ended: ${child.err}`);
    return /127\.0\.0\.1:(\d+)\/mcp/.exec(child.out + child.err);
  };
  child.port = Number((await until("the gateway's address", address))[1]);
  child.metric = async (name) => {
    const connection = new Connection(child.port);
    const { body } = await connection.request("GET", "/metrics").finally(() => connection.close());
    const line = body.split("\n").find((each) => each.startsWith(`troupe_${name} `));
    return Number(line?.split(" ").at(-1));
  };
  return child;
}
