// A gateway's MCP client of either era, with one request at a time.

import { Connection } from "./connection.mjs";

const modernMeta =
  '"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",' +
  '"io.modelcontextprotocol/clientCapabilities":{}}';

export class Client {
  headers = "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n";
  lastId = 0;
  #others = [];

  /// A modern client, until `initialize` makes it a legacy one.
  constructor(port, headers = "") {
    this.port = port;
    this.headers += headers;
    this.modern = true;
    this.connection = new Connection(port);
  }

  /// Throws if the gateway refuses.
  async initialize(protocolVersion = "2025-11-25") {
    this.modern = false;
    const clientInfo = { name: "bench", version: "1" };
    const params = JSON.stringify({ protocolVersion, capabilities: {}, clientInfo });
    const { status, head, body } = await this.post(this.message("initialize", params.slice(1, -1)));
    if (status !== 200) throw new Error(`${status} ${body}`);
    this.headers += `Mcp-Session-Id: ${/^mcp-session-id: (.*)/im.exec(head)[1]}\r\n`;
    await this.post('{"jsonrpc":"2.0","method":"notifications/initialized"}');
    return this;
  }

  /// The text of a request whose params have these members.
  message(method, members = "") {
    const all = this.modern ? members + (members && ",") + modernMeta : members;
    return `{"jsonrpc":"2.0","id":${++this.lastId},"method":"${method}","params":{${all}}}`;
  }

  post(body, headers = "") {
    return this.connection.request("POST", "/mcp", this.headers + headers, body);
  }

  /// Gives the JSON-RPC reply. Throws if there is none.
  async ask(method, members = "", name = "") {
    const mirrors = !this.modern
      ? ""
      : `MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: ${method}\r\n` +
        (name && `Mcp-Name: ${name}\r\n`);
    const response = await this.post(this.message(method, members), mirrors);
    const replies = messagesOf(response).filter((message) => !message.method);
    if (replies.length !== 1) throw new Error(`${response.status} with ${replies.length} replies`);
    return replies[0];
  }

  /// `args` is JSON text.
  call(tool, args = "{}") {
    return this.ask("tools/call", `"name":"${tool}","arguments":${args}`, tool);
  }

  /// The text of a tool's result. Throws the message of an error.
  async text(tool, args = {}) {
    return textOf(await this.call(tool, JSON.stringify(args)));
  }

  /// A connection that ends with this client.
  another() {
    this.#others.push(new Connection(this.port));
    return this.#others.at(-1);
  }

  /// Opens a legacy session's stream, and gives its connection.
  listen() {
    const stream = this.another();
    return new Promise((resolve, reject) => {
      const onHead = (status) =>
        status === 200 ? resolve(stream) : reject(new Error(`the stream got ${status}`));
      stream.request("GET", "/mcp", this.headers, "", onHead).catch(reject);
    });
  }

  async endSession() {
    const { status } = await this.connection.request("DELETE", "/mcp", this.headers);
    if (status !== 200) throw new Error(`DELETE got ${status}`);
  }

  close() {
    for (const connection of [this.connection, ...this.#others]) connection.close();
  }
}

/// Throws if the response holds no JSON.
export function messagesOf({ status, head, body }) {
  if (body.startsWith("{")) return [JSON.parse(body)];
  if (!head.includes("text/event-stream")) throw new Error(`${status} ${body || head.slice(13)}`);
  const events = body.split("\n").filter((line) => line.startsWith("data: {"));
  return events.map((line) => JSON.parse(line.slice("data: ".length)));
}

export function textOf(reply) {
  if (reply.error) throw new Error(reply.error.message);
  return reply.result.content[0].text;
}
