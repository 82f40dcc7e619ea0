// The frame of a mock MCP server of either era, on stdio or over HTTP. Strings are Latin-1, as in
// connection.mjs.

import { createServer } from "node:http";

/// Calls `onLine` for each line of a stream, in linear time however long it is.
export function eachLine(stream, onLine) {
  let begun = [];
  stream.setEncoding("latin1").on("data", (data) => {
    const lines = data.split("\n");
    const rest = lines.pop();
    for (const line of lines) {
      onLine(begun.length > 0 ? begun.join("") + line : line);
      begun = [];
    }
    if (rest) begun.push(rest);
  });
}

export const textResult = (text) => ({ content: [{ type: "text", text: String(text) }] });

/// A tool or method gets its arguments and `{id, params, send, answer, stream}`. What it returns is
/// the answer; if that is nothing, it answers by itself or never.
function dispatcher({ modern, tools, readOnly = [], methods = {}, capabilities = {}, onReply }) {
  const lifetime = modern && { ttlMs: 3_600_000, cacheScope: "private" };
  const description = { capabilities: { tools: {}, ...capabilities } };
  const define = (name) => ({
    name,
    inputSchema: { type: "object" },
    annotations: { readOnlyHint: readOnly.includes(name) },
  });
  const greeting = modern
    ? { "server/discover": () => ({ ...description, supportedVersions: ["2026-07-28"] }) }
    : {
        initialize: ({ protocolVersion }) => ({
          ...description,
          protocolVersion,
          serverInfo: { name: "mock", version: "1" },
        }),
      };
  const all = {
    ...greeting,
    ping: () => ({}),
    "tools/list": () => ({ tools: Object.keys(tools).map(define) }),
    "tools/call": (params, call) => {
      const text = tools[params.name](params.arguments ?? {}, call);
      return text === undefined ? text : textResult(text);
    },
    ...methods,
  };
  return (message, send, stream) => {
    const { id, method, params = {} } = message;
    if (!method) return onReply?.(message);
    if (id === undefined) return;
    const reply = (members) => send(JSON.stringify({ jsonrpc: "2.0", id, ...members }));
    if (!all[method]) return reply({ error: { code: -32601, message: "Method not found" } });
    const marks = modern && { resultType: "complete", ...(method !== "tools/call" && lifetime) };
    const answer = (result) => reply({ result: { ...marks, ...result } });
    const result = all[method](params, { id, params, send, answer, stream });
    if (result !== undefined) answer(result);
  };
}

export function serveStdio(definition) {
  const receive = dispatcher(definition);
  let out = "";
  const flush = () => {
    process.stdout.write(out, "latin1");
    out = "";
  };
  const send = (line) => {
    if (!out) process.nextTick(flush);
    out += line + "\n";
  };
  eachLine(process.stdin, (line) => receive(JSON.parse(line), send, process.stdout));
  process.stdin.on("end", () => process.exit());
}

/// Gives the listening server. `intercept` may take a request by returning true.
export function serveHttp(definition, port = 0, intercept = () => false) {
  const receive = dispatcher(definition);
  // A restart loses the sessions.
  const session = String(process.pid);
  const server = createServer({ keepAliveTimeout: 5000 }, (request, response) => {
    if (intercept(request, response)) return;
    if (request.method !== "POST") return response.writeHead(405).end();
    const given = request.headers["mcp-session-id"];
    if (given && given !== session) return response.writeHead(404).end();
    const parts = [];
    request.on("data", (part) => parts.push(part));
    request.on("end", () => {
      const message = JSON.parse(Buffer.concat(parts).toString("latin1"));
      if (message.method === "initialize") response.setHeader("Mcp-Session-Id", session);
      if (message.id === undefined || !message.method) response.writeHead(202).end();
      const send = (text) =>
        response.setHeader("Content-Type", "application/json").end(text, "latin1");
      receive(message, send, response);
    });
  });
  return new Promise((resolve) => server.listen(port, "127.0.0.1", () => resolve(server)));
}
