// One side of JSON-RPC on two streams, for clients and servers that are written without an SDK.

import { createInterface } from "node:readline";

export class LinePeer {
  lastId = 0;
  waiting = new Map();
  notifications = [];
  listeners = new Set();

  /** `handle` gets each request and notification, and throws an object to answer with an error. */
  constructor(input, output, handle = () => ({})) {
    this.output = output;
    this.lines = createInterface({ input });
    this.lines.on("line", (line) => this.receive(JSON.parse(line), handle));
  }

  send(message) {
    this.output.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  /** Gives the whole response. */
  ask(method, params = {}) {
    this.send({ id: ++this.lastId, method, params });
    return new Promise((resolve) => this.waiting.set(this.lastId, resolve));
  }

  /** Gives the first notification of that method, also one that came earlier. */
  notified(method) {
    return new Promise((resolve) => {
      const look = () => {
        const found = this.notifications.find((each) => each.method === method);
        if (found) resolve(found);
      };
      this.listeners.add(look);
      look();
    });
  }

  async receive(message, handle) {
    const { id, method, params } = message;
    if (!method) return this.waiting.get(id)?.(message);
    if (id === undefined) {
      this.notifications.push(message);
      for (const look of this.listeners) look();
    }
    try {
      const result = await handle(method, params ?? {});
      if (id !== undefined) this.send({ id, result });
    } catch (error) {
      if (id !== undefined) this.send({ id, error });
    }
    return undefined;
  }
}

/** A legacy client of a `troupe` command, after its handshake. */
export class Agent extends LinePeer {
  static async of(sandbox, words, capabilities = {}, name = "claude-code") {
    const child = sandbox.start(words);
    const agent = new Agent(child.stdout, child.stdin);
    const clientInfo = { name, version: "1" };
    const greeting = { protocolVersion: "2025-11-25", capabilities, clientInfo };
    agent.server = (await agent.ask("initialize", greeting)).result;
    agent.send({ method: "notifications/initialized" });
    return agent;
  }

  async tools() {
    return (await this.ask("tools/list")).result.tools;
  }

  /** Gives the result's text, or else the error. */
  async call(name, given = {}) {
    const { result, error } = await this.ask("tools/call", { name, arguments: given });
    return result ? result.content[0].text : error;
  }
}
