// usage: node tls_upstream.mjs PORT CERTIFICATE KEY
// An echo server of revision 2026-07-28 over HTTPS. It uses no SDK, so that it costs little.

import { readFileSync } from "node:fs";
import { createServer } from "node:https";

const [port, certificate, key] = process.argv.slice(2);
const uncached = { ttlMs: 0, cacheScope: "private" };
const inputSchema = { type: "object", properties: { text: { type: "string" } } };
const methods = {
  "server/discover": () => ({
    supportedVersions: ["2026-07-28"],
    capabilities: { tools: {} },
    _meta: { "io.modelcontextprotocol/serverInfo": { name: "echo", version: "1" } },
    ...uncached,
  }),
  "tools/list": () => ({ tools: [{ name: "echo", inputSchema }], ...uncached }),
  "tools/call": (params) => ({ content: [{ type: "text", text: params.arguments.text }] }),
};

function answer({ id, method, params }) {
  if (!methods[method])
    return { jsonrpc: "2.0", id, error: { code: -32601, message: "no such method" } };
  return { jsonrpc: "2.0", id, result: { resultType: "complete", ...methods[method](params) } };
}

createServer({ cert: readFileSync(certificate), key: readFileSync(key) }, (request, response) => {
  let body = "";
  request.setEncoding("utf8").on("data", (part) => (body += part));
  request.on("end", () => {
    response.setHeader("Content-Type", "application/json");
    response.end(JSON.stringify(answer(JSON.parse(body))));
  });
}).listen(port, "127.0.0.1");
