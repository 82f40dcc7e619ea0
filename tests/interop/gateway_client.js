// usage: node gateway_client.js URL TROUPE ARGUMENT...
// Uses a gateway with each official client, over HTTP at URL and over stdio by starting TROUPE. The
// gateway has the servers "legacy" and "modern". Prints a line of JSON for each combination.

import * as v2 from "@modelcontextprotocol/client";
import * as v2Stdio from "@modelcontextprotocol/client/stdio";
import * as v1 from "@modelcontextprotocol/sdk/client/index.js";
import * as v1Stdio from "@modelcontextprotocol/sdk/client/stdio.js";
import * as v1Http from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [url, command, ...args] = process.argv.slice(2);
const info = { name: "interop", version: "1" };
const capabilities = { elicitation: { form: {} } };
const program = { command, args, env: process.env, stderr: "ignore" };
const answer = ({ params }) => ({ action: "accept", content: { name: `re: ${params.message}` } });

async function connectV1(overHttp) {
  const client = new v1.Client(info, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, answer);
  await client.connect(
    overHttp
      ? new v1Http.StreamableHTTPClientTransport(new URL(url))
      : new v1Stdio.StdioClientTransport(program),
  );
  return { client, call: (params, options) => client.callTool(params, undefined, options) };
}

async function connectV2(overHttp, mode) {
  const client = new v2.Client(info, { capabilities, versionNegotiation: { mode } });
  client.setRequestHandler("elicitation/create", answer);
  await client.connect(
    overHttp
      ? new v2.StreamableHTTPClientTransport(new URL(url))
      : new v2Stdio.StdioClientTransport(program),
  );
  return { client, call: (params, options) => client.callTool(params, options) };
}

const clients = {
  v1: connectV1,
  "v2-legacy": (overHttp) => connectV2(overHttp, "legacy"),
  "v2-auto": (overHttp) => connectV2(overHttp, "auto"),
};

async function exercise(call, server) {
  const text = async (tool, given = {}, options = {}) =>
    (await call({ name: `${server}__${tool}`, arguments: given }, options)).content[0].text;
  // The server reports twice and then waits to be cancelled.
  const mark = crypto.randomUUID();
  const progress = [];
  const stop = new AbortController();
  const onprogress = (report) => progress.push(report.progress) === 2 && stop.abort();
  await text("work", { mark }, { onprogress, signal: stop.signal }).catch(() => {});
  return { progress, work: await text("outcome", { mark }), greeting: await text("greet") };
}

for (const transport of ["stdio", "http"]) {
  for (const [name, connect] of Object.entries(clients)) {
    const { client, call } = await connect(transport === "http");
    const { tools } = await client.listTools();
    const version = client.getNegotiatedProtocolVersion?.();
    for (const server of ["legacy", "modern"]) {
      const seen = await exercise(call, server);
      console.log(JSON.stringify({ transport, name, server, version, tools: tools.length, seen }));
    }
    await client.close();
  }
}
