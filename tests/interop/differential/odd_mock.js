// usage: node odd_mock.js ODDITY
// Servers that bend MCP or OAuth as real ones do. Each has the tool `count`, a write that says how
// often it has run. Run as a program, this serves on stdio.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

const event = (message) => `data: ${JSON.stringify(message)}\n\n`;

/** Gives a function from a request to the messages that answer it. */
function mcpServer(oddity) {
  let runs = 0;
  const results = {
    initialize: ({ protocolVersion, capabilities }) =>
      oddity === "old Java server" && capabilities.elicitation?.form
        ? null
        : {
            protocolVersion: oddity === "revision 2024-10-07" ? "2024-10-07" : protocolVersion,
            capabilities: oddity === "no capabilities" ? {} : { tools: { listChanged: true } },
            serverInfo: { name: "odd", version: "1" },
          },
    ping: () => ({}),
    "tools/list": () => ({
      tools: [{ name: "count", inputSchema: { type: "object", properties: oddity === "PHP arrays" ? [] : {} } }],
    }),
    "tools/call": () => ({ content: [{ type: "text", text: `run ${(runs += 1)}` }] }),
  };
  return ({ id, method, params }) => {
    const result = results[method]?.(params);
    const error = { code: results[method] ? -32603 : -32601, message: "No" };
    const reply = { jsonrpc: "2.0", id, ...(result ? { result } : { error }) };
    const changed = { jsonrpc: "2.0", method: "notifications/tools/list_changed" };
    return oddity === "endless list_changed" && method === "tools/list" ? [reply, changed] : [reply];
  };
}

/** The status and body with which each server refuses a session that it has forgotten. */
export const expiries = {
  "503 for an old session": [503, "unknown session"],
  "a bare 503 for an old session": [503, ""],
  "500 for an old session": [500, "{}"],
  "an error event for an old session": [200, event({ error: "no such thing" })],
  "an empty stream for an old session": [200, ""],
};

export class HttpMock {
  sessions = new Set();
  streams = new Set();
  unsent = [];
  /** The methods of the requests so far. */
  seen = [];

  constructor(oddity) {
    this.oddity = oddity;
    this.answer = mcpServer(oddity);
    this.server = createServer((request, response) => this.handle(request, response));
  }

  static async start(test, oddity) {
    const mock = new HttpMock(oddity);
    await once(mock.server.listen(0, "127.0.0.1"), "listening");
    test.after(() => mock.server.close().closeAllConnections());
    mock.origin = `http://127.0.0.1:${mock.server.address().port}`;
    mock.url = `${mock.origin}/mcp`;
    return mock;
  }

  is(part) {
    return this.oddity.includes(part);
  }

  async handle(request, response) {
    const url = new URL(request.url, this.origin);
    const body = await text(request).catch(() => "");
    const json = (status, value, headers) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
    if (url.pathname !== "/mcp") return this.serveOAuth(url, body, json);
    if (this.is("login") && request.headers.authorization !== "Bearer good")
      return json(401, {}, { "www-authenticate": "Bearer" });
    const message = body ? JSON.parse(body) : {};
    this.seen.push(message.method ?? request.method);
    if (message.method === "server/discover") {
      if (this.is("unanswered probe")) return undefined;
      if (this.is("cut probe")) return request.socket.destroy();
      return json(Number(/(\d+) for the probe/.exec(this.oddity)?.[1] ?? 400), {});
    }
    if (this.is("429") && message.method === "initialize" && Date.now() < (this.openAt ??= Date.now() + 900))
      return json(429, {}, { "retry-after": "1" });
    if (this.is("HTTP+SSE")) return this.serveOld(request, response, message, url);
    return this.serveSession(request, response, message, json);
  }

  serveOld(request, response, message, url) {
    if (request.method === "GET") return this.keep(response).write("event: endpoint\ndata: /mcp?in\n\n");
    if (!url.search) return response.writeHead(405).end();
    return this.answerOnStream(response, message);
  }

  serveSession(request, response, message, json) {
    if (message.method === "initialize") {
      const session = randomUUID();
      this.sessions.add(session);
      const cookies = ["node=b; Path=/; HttpOnly", "gone=1; Expires=Thu, 01-Jan-1970 00:00:01 GMT"];
      return json(200, this.answer(message)[0], { "mcp-session-id": session, "set-cookie": cookies });
    }
    if (this.is("cookie") && request.headers.cookie !== "node=b") return json(404, {});
    if (!this.sessions.has(request.headers["mcp-session-id"])) {
      const [status, body] = expiries[this.oddity] ?? [404, ""];
      return response.writeHead(status, { "content-type": "text/event-stream" }).end(body);
    }
    if (request.method === "GET") return this.keep(response);
    if (this.is("202") || message.id === undefined) return this.answerOnStream(response, message);
    if (this.failsOnce === message.method) {
      this.failsOnce = null;
      return json(502, {});
    }
    return json(200, this.answer(message)[0]);
  }

  keep(response) {
    response.writeHead(200, { "content-type": "text/event-stream" }).write(": open\n\n");
    this.streams.add(response.on("close", () => this.streams.delete(response)));
    for (const message of this.unsent.splice(0)) response.write(event(message));
    return response;
  }

  answerOnStream(response, message) {
    response.writeHead(202).end();
    if (message.id === undefined) return;
    this.unsent.push(...this.answer(message));
    const stream = [...this.streams].at(-1);
    if (stream) for (const reply of this.unsent.splice(0)) stream.write(event(reply));
  }

  serveOAuth(url, body, json) {
    const { origin } = this;
    const asked = url.pathname === "/token" ? new URLSearchParams(body) : url.searchParams;
    const refusal = this.is("refuses resource") && asked.has("resource") && { error: "invalid_target" };
    const routes = {
      "/.well-known/oauth-protected-resource/mcp": () => json(200, { resource: this.url, authorization_servers: [origin] }),
      "/.well-known/oauth-authorization-server": () =>
        json(200, {
          issuer: this.is("another issuer") ? "https://elsewhere.example" : origin,
          authorization_endpoint: `${origin}/authorize`,
          token_endpoint: `${origin}/token`,
          registration_endpoint: `${origin}/register`,
          response_types_supported: ["code"],
          ...(!this.is("PKCE") && { code_challenge_methods_supported: ["S256"] }),
        }),
      "/register": () => json(201, { ...JSON.parse(body), client_id: "app" }),
      "/authorize": () => {
        this.authorization = Object.fromEntries(asked);
        const back = new URLSearchParams({ state: asked.get("state") ?? "", ...(refusal || { code: "c" }) });
        json(302, {}, { location: `${asked.get("redirect_uri")}?${back}` });
      },
      "/token": () => json(refusal ? 400 : 200, refusal || { access_token: "good", token_type: "Bearer" }),
    };
    return (routes[url.pathname] ?? (() => json(404, {})))();
  }
}

if (process.argv[1] === import.meta.filename) {
  const answer = mcpServer(process.argv[2]);
  for await (const line of createInterface({ input: process.stdin })) {
    const request = JSON.parse(line);
    for (const message of request.id === undefined ? [] : answer(request)) {
      const body = JSON.stringify(message);
      const isFramed = process.argv[2] === "Content-Length";
      process.stdout.write(isFramed ? `Content-Length: ${body.length}\r\n\r\n${body}` : `${body}\n`);
    }
  }
}
