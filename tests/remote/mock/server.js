// The mock's good behaviour, in the era `legacy`, `modern` or `sse`.

import { randomUUID } from "node:crypto";

const object = (properties = {}) => ({ type: "object", properties });
const said = (text) => ({ content: [{ type: "text", text }] });
const event = (message) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\r\n\r\n`;

function openStream(response) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.write(": open\n\n");
}

function sendJson(response, status, message, headers = {}) {
  response.writeHead(status, { "content-type": "application/json; charset=utf-8", ...headers });
  response.end(JSON.stringify({ jsonrpc: "2.0", ...message }, null, 1));
}

export class Server {
  sessions = new Set();
  streams = new Set();
  held = [];
  resumable = new Map();

  constructor(options, note) {
    this.note = note;
    this.options = options;
  }

  forgetSessions() {
    this.sessions.clear();
  }

  endStreams() {
    for (const stream of this.streams) stream.end();
  }

  broadcast(message) {
    for (const stream of this.streams) stream.write(event(message));
  }

  release() {
    for (const answer of this.held.splice(0)) answer();
  }

  keep(response) {
    openStream(response);
    this.streams.add(response);
    this.note({ what: "stream" });
    response.on("close", () => this.streams.delete(response));
  }

  serve(request, response, message) {
    const { era, tokens } = this.options;
    if (tokens && !tokens.includes(request.headers.authorization))
      return response.writeHead(401, { "www-authenticate": "Bearer" }).end();
    if (era === "sse") return this.serveOld(request, response, message);
    if (era === "modern") return this.serveModern(request, response, message);
    return this.serveLegacy(request, response, message);
  }

  serveOld(request, response, message) {
    if (request.method === "GET") {
      this.keep(response);
      return response.write(`event: endpoint\ndata: ${this.options.endpoint ?? "/in?s=1"}\n\n`);
    }
    if (request.url !== "/in?s=1") return response.writeHead(405).end("Method Not Allowed");
    response.writeHead(202).end("Accepted");
    if (message.method && message.id) this.answer(message, (reply) => this.broadcast(reply));
  }

  serveModern(request, response, message) {
    const { id, method } = message;
    if (request.headers["mcp-protocol-version"] !== "2026-07-28") {
      const data = { supported: ["2026-07-28"] };
      return sendJson(response, 400, { id, error: { code: -32022, message: "Too old", data } });
    }
    if (method === "subscriptions/listen") return this.keep(response);
    this.answer(message, (reply) => sendJson(response, 200, reply), response);
  }

  serveLegacy(request, response, message) {
    const session = request.headers["mcp-session-id"];
    const refuse = (status, text) =>
      sendJson(response, status, { id: null, error: { code: -32000, message: text } });
    if (message.method === "initialize") {
      const headers = { "mcp-session-id": randomUUID() };
      this.sessions.add(headers["mcp-session-id"]);
      return this.answer(message, (reply) => sendJson(response, 200, reply, headers));
    }
    if (!session) return refuse(400, "Bad Request: no session");
    if (!this.sessions.has(session)) return refuse(this.options.expiry ?? 404, "Session not found");
    const rest = this.resumable.get(request.headers["last-event-id"]);
    if (request.method === "GET" && !rest) return this.keep(response);
    if (!rest && !(message.method && message.id)) return response.writeHead(202).end();
    openStream(response);
    if (rest) return response.end(event(rest));
    this.answer(message, (reply) => response.end(event(reply)), response);
  }

  answer({ id, method, params }, send, response) {
    const reply = (result) => send({ id, result });
    const capabilities = { tools: { listChanged: true }, ...this.options.capabilities };
    if (method === "initialize") return reply({ protocolVersion: "2025-11-25", capabilities });
    if (method === "server/discover") return reply({ supportedVersions: ["2026-07-28"], capabilities });
    if (method === "tools/list") return reply({ tools: this.tools() });
    if (method === "resources/list") return reply({ resources: [{ uri: "a://b", name: "b" }] });
    if (method === "resources/subscribe") return reply({});
    if (method !== "tools/call") return send({ id, error: { code: -32601, message: "Unknown" } });

    const { text = "", size = 0 } = params.arguments;
    if (params.name === "slow") return this.held.push(() => reply(said("at last")));
    if (params.name === "interrupted") {
      this.resumable.set(`e${id}`, { id, result: said("resumed") });
      return response.end(`id: e${id}\nretry: 1\ndata:\n\n`);
    }
    reply(said(text + "x".repeat(size)));
  }

  tools() {
    const marked = (name, type) => ({ type, "x-mcp-header": name });
    const plain = ["echo", "write", "slow", "interrupted", ...(this.options.more ?? [])];
    return [
      ...plain.map((name) => ({ name, inputSchema: object() })),
      { name: "read", inputSchema: object(), annotations: { readOnlyHint: true } },
      { name: "routed", inputSchema: object({ to: marked(this.options.header ?? "To", "string") }) },
      { name: "misrouted", inputSchema: object({ to: marked("To", "object") }) },
    ];
  }
}
