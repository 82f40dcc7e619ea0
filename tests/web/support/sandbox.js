// A temporary home and project, with a daemon of their own and nothing of the caller's variables.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";
import { promisify } from "node:util";

import { descendants } from "../../../bench/harness/proc.mjs";
import { offlineEngines } from "../../engines/offline_variables.js";

export const root = path.resolve(import.meta.dirname, "../../..");
export const modules = `${root}/tests/interop/node_modules`;
export const require = createRequire(`${modules}/`);
export const patienceMs = Number(process.env.TROUPE_WEB_TIMEOUT_MS ?? 90_000);
const programs = path.resolve(process.env.TROUPE_BENCH_BIN ?? process.argv[2]);

/** Waits for a condition that nothing announces, such as the end of a process. */
export async function eventually(check) {
  for (const end = Date.now() + patienceMs; ; await pause(20)) {
    try {
      return await check();
    } catch (failure) {
      if (Date.now() > end) throw failure;
    }
  }
}

export function isAlive(pid) {
  try {
    return !/^\d+ \(.*\) Z/s.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export class Sandbox {
  #helpers = [];

  /** It is closed after the test. */
  static for(test) {
    const sandbox = new Sandbox();
    test.after(() => sandbox.close());
    return sandbox;
  }

  constructor() {
    this.folder = fs.realpathSync(fs.mkdtempSync(`${os.tmpdir()}/troupe-web-`));
    this.home = `${this.folder}/home`;
    this.project = `${this.folder}/project`;
    this.bin = `${this.folder}/bin`;
    const sanitizers = Object.entries(process.env).filter(([name]) => name.endsWith("SAN_OPTIONS"));
    this.environment = {
      ...Object.fromEntries(sanitizers),
      HOME: this.home,
      LANG: "C.UTF-8",
      PATH: `${this.bin}:/usr/bin:/bin`,
      SHELL: "/bin/bash",
      TMPDIR: `${this.folder}/tmp`,
      TROUPE_HOME: `${this.home}/troupe`,
      USER: "grace",
    };
    for (const made of [
      this.environment.TROUPE_HOME,
      this.environment.TMPDIR,
      this.project,
      this.bin,
    ])
      fs.mkdirSync(made, { recursive: true, mode: 0o700 });
    fs.symlinkSync(process.execPath, `${this.bin}/node`);
    fs.symlinkSync(`${programs}/troupe`, `${this.bin}/troupe`);
  }

  /** A relative path is in the project. */
  write(name, content, mode) {
    const file = path.resolve(this.project, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(
      file,
      typeof content === "object" && !Buffer.isBuffer(content) ? JSON.stringify(content) : content,
      { mode },
    );
    return file;
  }

  read(name, encoding = "utf8") {
    return fs.readFileSync(path.resolve(this.project, name), encoding);
  }

  has(name) {
    return fs.existsSync(path.resolve(this.project, name));
  }

  /** Gives its output. A failure has its `stderr`. */
  async run(program, ...words) {
    return (
      await promisify(execFile)(program, words, {
        cwd: this.project,
        env: this.environment,
        maxBuffer: 1 << 28,
      })
    ).stdout;
  }

  async troupe(...words) {
    return JSON.parse(await this.run("troupe", "--json", ...words));
  }

  /** Gives the owner's link. With `--demo`, the demo's project becomes this one's. */
  async open(...options) {
    const isServed = this.has(`${this.environment.TROUPE_HOME}/web.json`);
    // Without a network of its own, the usual port may be somebody's workspace.
    const listen = isServed || options.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"];
    const { url } = await this.troupe("web", "--no-browser", ...listen, ...options);
    this.project = new URL(url).searchParams.get("project");
    return url;
  }

  /** Starts a Node script that prints its port and ends with its input. */
  async startHelper(script) {
    const child = spawn(process.execPath, [`${root}/${script}`], {
      env: {},
      stdio: ["pipe", "pipe", "inherit"],
    });
    this.#helpers.push(child);
    const [port] = await once(createInterface({ input: child.stdout }), "line");
    return { url: `http://127.0.0.1:${port}`, say: (line) => child.stdin.write(`${line}\n`) };
  }

  /** Offers the real Claude Code and OpenCode, on the scripted model. */
  async addEngines() {
    const model = await this.startHelper("tests/engines/mock_model.js");
    this.release = model.say;
    Object.assign(this.environment, offlineEngines(model.url));
    fs.symlinkSync(
      `${modules}/@anthropic-ai/claude-code-linux-${process.arch}/claude`,
      `${this.bin}/claude`,
    );
    fs.symlinkSync(
      `${modules}/opencode-linux-${process.arch}/bin/opencode`,
      `${this.bin}/opencode`,
    );
  }

  async daemonPid() {
    return (await this.troupe("daemon", "status")).pid;
  }

  async killDaemon() {
    const pid = await this.daemonPid();
    process.kill(pid, "SIGKILL");
    await eventually(() => assert(!isAlive(pid)));
  }

  async close() {
    const started = await this.daemonPid().then(descendants, () => []);
    await this.troupe("daemon", "stop");
    const left = started.filter(isAlive);
    for (const helper of this.#helpers) helper.stdin.end();
    const log = `${this.environment.TROUPE_HOME}/daemon.log`;
    const logged = this.has(log) ? this.read(log) : "";
    fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });
    assert.deepEqual(left, []);
    assert.doesNotMatch(logged, /Sanitizer|runtime error|terminate called/);
  }
}

/** A prompt for the scripted model; see tests/engines/mock_model.js. */
export function scripted(text, ...replies) {
  return `${text} script: ${JSON.stringify(replies)}`;
}
