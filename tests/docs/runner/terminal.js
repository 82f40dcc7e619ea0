// A shell on a pseudo-terminal, so that a sample prints what its reader would see.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";

const patienceMs = 120_000;
const separator = "\x1e";

/** A spinner is overwritten by what follows its carriage return. */
function asDisplayed(output) {
  return stripVTControlCharacters(output)
    .replace(/\r+\n/g, "\n")
    .replace(/[^\n]*\r/g, "");
}

export class Terminal {
  #shell;
  #closed;

  constructor(cwd, env) {
    const command = `exec bash '${import.meta.dirname}/session.sh'`;
    this.#shell = spawn("script", ["--quiet", "--command", command, "/dev/null"], {
      cwd,
      env,
      stdio: ["pipe", "pipe", "inherit", "pipe"],
    });
    this.#shell.stdout.setEncoding("utf8");
    this.#closed = once(this.#shell, "exit");
    // `run` reports a shell that has gone.
    for (const input of [0, 3]) this.#shell.stdio[input].on("error", () => {});
  }

  /** Gives the command's `status` and what it `printed`. `type` is told of the latter meanwhile. */
  async run(command, type = () => "") {
    const { promise, resolve, reject } = Promise.withResolvers();
    let received = "";
    let printed = "";
    const giveUp = (why) => reject(new Error(`${command}\n${why}, after printing:\n${printed}`));
    const onData = (chunk) => {
      received += chunk;
      const [output, status, end] = received.split(separator);
      printed = asDisplayed(output);
      if (end !== undefined) resolve({ status: Number(status), printed });
      else if (status === undefined) this.#shell.stdin.write(type(printed));
    };
    const timer = setTimeout(() => {
      giveUp("did not end");
      this.#shell.kill();
    }, patienceMs);
    this.#closed.then(() => giveUp("ended the shell"));
    this.#shell.stdout.on("data", onData);
    this.#shell.stdio[3].write(command + "\0");
    try {
      return await promise;
    } finally {
      clearTimeout(timer);
      this.#shell.stdout.off("data", onData);
    }
  }

  async close() {
    this.#shell.stdio[3].end();
    await this.#closed;
  }
}
