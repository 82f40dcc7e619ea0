// The upstream servers that the soak kills.

import { commandLine, descendants, exists } from "../harness/proc.mjs";
import { program, until } from "../harness/temporary_home.mjs";

const command = program("bench-upstream");

class KilledServer {
  kills = 0;
  inFlight = 0;
  #goneAt = -Infinity;

  constructor(site, transport, era) {
    this.name = `${transport}-${era}`;
    this.journal = site.write(`${this.name}.journal`, "");
    this.args = ["--journal", this.journal, ...(era === "modern" ? ["--modern"] : [])];
  }

  /// Whether a call that was sent then, and has just ended, was open while the process died.
  diedDuring(sentAt) {
    return sentAt <= this.#goneAt;
  }

  async kill(pid) {
    this.#goneAt = Infinity;
    process.kill(pid, "SIGKILL");
    await until(`the end of ${this.name}`, () => !exists(pid));
    this.#goneAt = performance.now();
    ++this.kills;
  }
}

/// Troupe starts it again.
export class StdioKilledServer extends KilledServer {
  constructor(site, era) {
    super(site, "stdio", era);
    this.entry = { command, args: this.args, stateless: true };
  }

  async crash(gateway) {
    const isServer = (pid) => {
      const words = commandLine(pid);
      return words[0] === command && words.includes(this.journal);
    };
    await this.kill(await until(this.name, () => descendants(gateway.pid).find(isServer)));
  }
}

/// The soak starts it again, on the same port.
export class HttpKilledServer extends KilledServer {
  remote = true;
  #port = 0;

  constructor(site, era) {
    super(site, "http", era);
    this.site = site;
  }

  async start() {
    this.child = this.site.spawn([command, ...this.args, "--http", String(this.#port)]);
    this.#port = await until(`the port of ${this.name}`, () => Number(this.child.out));
    this.entry = { url: `http://127.0.0.1:${this.#port}/mcp` };
    return this;
  }

  async crash() {
    await this.kill(this.child.pid);
    await this.start();
  }
}
