// A legacy client on the standard streams of `troupe serve --stdio` or `troupe attach`.

import { textOf } from "../harness/client.mjs";
import { eachLine } from "../harness/mock.mjs";

export class LineClient {
  #open = new Map();
  #lastId = 0;

  constructor(trial, args = ["serve", "--stdio", "--audit-log", "/dev/null"]) {
    this.child = trial.start(args, { keepOutput: false });
    eachLine(this.child.stdout, (line) => this.#receive(JSON.parse(line)));
    this.child.ended.then((status) => {
      const error = { message: `it ended with ${status}: ${this.child.err}` };
      for (const settle of this.#open.values()) settle({ error });
    });
  }

  async initialize() {
    const { error } = await this.ask("initialize", {
      protocolVersion: "2025-11-25",
      capabilities: { elicitation: {} },
      clientInfo: { name: "bench", version: "1" },
    });
    if (error) throw new Error(error.message);
    this.#send({ method: "notifications/initialized" });
    return this;
  }

  ask(method, params) {
    this.#send({ id: ++this.#lastId, method, params });
    return new Promise((resolve) => this.#open.set(this.#lastId, resolve));
  }

  /// The text of a tool's result. Throws the message of an error.
  async text(name, args = {}) {
    return textOf(await this.ask("tools/call", { name, arguments: args }));
  }

  #send(message) {
    this.child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n", "latin1");
  }

  #receive(message) {
    const { id, method } = message;
    if (method === "elicitation/create") {
      // After a moment, so that the questions are open together.
      setTimeout(() => this.#send({ id, result: { action: "accept", content: {} } }), 30);
    } else if (!method) {
      this.#open.get(id)?.(message);
      this.#open.delete(id);
    }
  }
}
