// Clients that come, make calls, check each reply and go.

import { Client } from "../harness/client.mjs";
import { runs } from "./call_records.mjs";

const patienceMs = 30_000;
/// Beyond this a server gets no more calls, so that one that is down does not idle the crowd.
const mostForOneServer = 24;

const below = (count) => Math.floor(Math.random() * count);

/// Each payload in `weight` of 10,000 calls. The text needs escapes, and UTF-8 of every length.
const payloads = [
  { bytes: 32, weight: 7000 },
  { bytes: 512, weight: 2400 },
  { bytes: 4096, weight: 550 },
  { bytes: 70_000, weight: 48 },
  { bytes: 1 << 20, weight: 2 },
].flatMap(({ bytes, weight }) => {
  let text = Buffer.from('"\\\né€🎭').toString("latin1");
  while (text.length < bytes - 6) text += Math.random().toString(36).slice(2);
  text = text.slice(0, bytes - 6);
  return Array(weight).fill({ bytes, text, json: JSON.stringify(text).slice(1) });
});

export class ClientPool {
  #leaving = false;
  #calls = 0;
  /// For each client, when its open request was sent.
  #waiting = new Map();

  constructor(port, victims, ledger) {
    Object.assign(this, { port, victims, ledger });
  }

  /// Keeps `size` clients busy until `leave`.
  async run(size) {
    const watch = setInterval(() => this.#giveUpOnSilence(), 1000);
    const seat = async () => {
      while (!this.#leaving) await this.#visit();
    };
    await Promise.all(Array.from({ length: size }, seat));
    clearInterval(watch);
  }

  leave() {
    this.#leaving = true;
  }

  #giveUpOnSilence() {
    for (const [client, since] of this.#waiting) {
      if (performance.now() - since > patienceMs) client.close();
    }
  }

  async #visit() {
    const client = new Client(this.port);
    this.#waiting.set(client, performance.now());
    ++this.ledger.clients;
    try {
      if (below(2) === 0) await client.initialize(below(2) === 0 ? "2025-11-25" : "2025-03-26");
      if (!client.modern && below(2) === 0) await client.listen();
      const { result } = await client.ask("tools/list");
      for (const { name } of this.victims) {
        if (!result.tools.some((tool) => tool.name === `${name}__write`)) {
          throw new Error(`the tools of ${name} are not listed`);
        }
      }
      for (let left = below(400); left > 0 && !this.#leaving; --left) await this.#call(client);
      await this.#depart(client);
    } catch (error) {
      this.ledger.fault(`unanswered: ${error.message}`);
    }
    this.#waiting.delete(client);
    client.close();
  }

  /// In good order, without a word, in the middle of a request, or with a call open.
  async #depart(client) {
    const { socket } = client.connection;
    const way = below(5);
    if (way === 0 && !client.modern) await client.endSession();
    if (way === 2)
      socket.write(
        `POST /mcp HTTP/1.1\r\nHost: localhost\r\n${client.headers}Content-Length: 99\r\n\r\n{`,
      );
    if (way < 3) return;
    const call = this.#call(client).catch(() => ++this.ledger.abandoned);
    if (way === 3) socket.resetAndDestroy();
    else socket.destroy();
    await call;
  }

  #choose() {
    const first = this.victims[below(this.victims.length)];
    if (first.inFlight < mostForOneServer) return first;
    return this.victims.reduce((best, other) => (other.inFlight < best.inFlight ? other : best));
  }

  async #call(client) {
    const { ledger } = this;
    const victim = this.#choose();
    const payload = payloads[below(payloads.length)];
    const tag = `${++this.#calls}:`;
    const writes = below(4) === 0;
    const serial = writes ? ledger.beginWrite() : null;
    const tool = `${victim.name}__${writes ? "write" : "echo"}`;
    const sentAt = performance.now();
    this.#waiting.set(client, sentAt);
    ++victim.inFlight;
    let reply;
    try {
      reply = await client.call(tool, `{"serial":${serial},"text":"${tag}${payload.json}}`);
    } finally {
      --victim.inFlight;
    }

    if (reply.id === client.lastId && reply.result?.content?.[0]?.text === tag + payload.text) {
      ++ledger.verified;
      ledger.bytes += payload.bytes;
      if (writes) ledger.endWrite(serial, runs.once);
      return;
    }
    const { code, delivery } = reply.error?.data ?? {};
    if (writes && delivery === "not_sent") ledger.endWrite(serial, runs.never);
    // A read is sent again. Only over HTTP can it then reach the same dying process.
    const mayFail = (writes || victim.remote) && victim.diedDuring(sentAt);
    if (reply.id === client.lastId && mayFail && code === "connection_lost") {
      return ledger.excuse(
        `${victim.remote ? "HTTP" : "stdio"} ${writes ? "writes" : "reads"}, ${delivery}`,
      );
    }
    ledger.fault(`wrong reply to ${tool} ${tag} ${JSON.stringify(reply)}`);
  }
}
