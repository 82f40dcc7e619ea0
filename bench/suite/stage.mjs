// An empty home for one run, and the processes that are started in it.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";

import { descendants, isAlive } from "../harness/proc.mjs";
import { pause, TemporaryHome } from "../harness/temporary_home.mjs";

export const benchFile = (path) => join(import.meta.dirname, "..", path);

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Says whether `condition` came true in time. */
export async function eventually(condition, seconds) {
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await pause(20))
    if (await condition()) return true;
  return false;
}

export function isListening(port) {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

export async function untilListening(port) {
  if (!(await eventually(() => isListening(port), 10)))
    throw new Error(`nothing is on port ${port}`);
}

class Stage {
  #site = new TemporaryHome();
  #started = new Set();
  home = this.#site.home;
  env = this.#site.env;

  write(name, value) {
    return this.#site.write(name, JSON.stringify(value));
  }

  /** Only its owner can read the file. */
  writeText(name, content) {
    return this.#site.write(name, content, 0o600);
  }

  /** Waits for a short command, and gives its `status`, `stdout` and `stderr`. */
  run([program, ...args]) {
    return spawnSync(program, args, {
      cwd: this.home,
      env: this.env,
      encoding: "utf8",
      timeout: 30_000,
    });
  }

  start([program, ...args], stdio = "ignore") {
    const child = spawn(program, args.map(String), { cwd: this.home, env: this.env, stdio });
    this.#started.add(child.pid);
    return child;
  }

  /**
   * Runs a benchmark to its end, and gives the JSON line that it printed. The driver can be made to
   * end early, when the promise `until` settles.
   */
  async measure(command, until = undefined) {
    const child = this.start(command, ["ignore", "pipe", "ignore"]);
    const stop = () => child.kill("SIGUSR1");
    until?.then(stop, stop);
    const [output, [status]] = await Promise.all([text(child.stdout), once(child, "exit")]);
    this.#started.delete(child.pid);
    if (status !== 0) throw new Error(JSON.parse(output || "{}").first_error ?? `status ${status}`);
    return JSON.parse(output);
  }

  /** Also ends these with the stage, though their parent may be gone by then. */
  adopt(pids) {
    for (const pid of pids) this.#started.add(pid);
  }

  async clear() {
    const all = [...this.#started].flatMap((pid) => [pid, ...descendants(pid)]);
    for (const pid of all) {
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // It has ended.
      }
    }
    await eventually(() => !all.some(isAlive), 5);
    this.#site.close();
  }
}

export async function onStage(body) {
  const stage = new Stage();
  try {
    return await body(stage);
  } finally {
    await stage.clear();
  }
}
