// A server on the official 2.x SDK that speaks only the modern era: on stdio or, given PORT, on HTTP.

import { serve } from "@hono/node-server";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { InMemoryTaskStore, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const answer = (text) => ({ content: [{ type: "text", text }] });
const store = new InMemoryTaskStore();
const added = new Set();
let handler = null;

async function greet(task) {
  const requestedSchema = { type: "object", properties: { name: { type: "string" } } };
  const { who } = await task.requireInput({
    who: { method: "elicitation/create", params: { message: "Who?", requestedSchema } },
  });
  await task.complete(answer(`hello ${who.content.name}`));
}

function createServer() {
  const tasks = new TasksExtension(store, { defaultPollIntervalMs: 10 });
  const server = new McpServer(
    { name: "modern", version: "1" },
    { capabilities: { tools: { listChanged: true } }, extensions: [tasks] },
  );
  const offer = (name) => server.registerTool(name, {}, () => answer(`this is ${name}`));
  const text = z.string().meta({ "x-mcp-header": "Text" });
  added.forEach(offer);
  server.registerTool("shout", { inputSchema: z.object({ text }) }, (given) =>
    answer(given.text.toUpperCase()),
  );
  server.registerTool("add_tool", { inputSchema: z.object({ name: z.string() }) }, ({ name }) => {
    added.add(name);
    offer(name);
    handler?.notify.toolsChanged();
    return answer("added");
  });
  server.registerTool("greet_later", {}, async (context) => {
    const task = await tasks.create(context);
    greet(store.handle(task.taskId));
    return task;
  });
  return server;
}

if (process.env.PORT) {
  handler = createMcpHandler(createServer, { legacy: "reject" });
  serve({ fetch: handler.fetch, port: process.env.PORT });
} else {
  serveStdio(createServer, { legacy: "reject" });
}
