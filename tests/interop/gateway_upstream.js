// usage: node gateway_upstream.js legacy|modern
// A server on the official 1.x or 2.x SDK that reports progress, notices cancellation and elicits.

import * as v1 from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import * as v2 from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const info = { name: "upstream", version: "1" };
const marked = { inputSchema: z.object({ mark: z.string() }) };
const form = {
  message: "Who?",
  requestedSchema: { type: "object", properties: { name: { type: "string" } } },
};
const answer = (text) => ({ content: [{ type: "text", text }] });
const outcomes = new Map();

async function work(mark, { _meta, signal }, notify) {
  const cancelled = new Promise((resolve) => signal.addEventListener("abort", resolve));
  outcomes.set(mark, cancelled);
  for (const progress of [1, 2]) {
    const params = { progressToken: _meta.progressToken, progress };
    await notify({ method: "notifications/progress", params });
  }
  await cancelled;
  return answer("too late");
}

function withOutcome(server) {
  server.registerTool("outcome", marked, ({ mark }) =>
    outcomes.get(mark).then(() => answer("cancelled")),
  );
  return server;
}

function legacyServer() {
  const server = withOutcome(new v1.McpServer(info));
  server.registerTool("work", marked, ({ mark }, extra) =>
    work(mark, extra, extra.sendNotification),
  );
  server.registerTool("greet", {}, async () =>
    answer((await server.server.elicitInput(form)).content.name),
  );
  return server;
}

function modernServer() {
  const server = withOutcome(new v2.McpServer(info));
  server.registerTool("work", marked, ({ mark }, { mcpReq }) => work(mark, mcpReq, mcpReq.notify));
  server.registerTool("greet", {}, ({ mcpReq }) =>
    mcpReq.inputResponses?.who
      ? answer(mcpReq.inputResponses.who.content.name)
      : v2.inputRequired({ inputRequests: { who: v2.inputRequired.elicit(form) } }),
  );
  return server;
}

if (process.argv[2] === "legacy") await legacyServer().connect(new StdioServerTransport());
else serveStdio(modernServer, { legacy: "reject" });
