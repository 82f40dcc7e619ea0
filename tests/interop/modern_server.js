// A server on the official 2.x SDK that speaks only the modern era.

import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const answer = (text) => ({ content: [{ type: "text", text }] });

function createServer() {
  const server = new McpServer(
    { name: "modern", version: "1" },
    { capabilities: { tools: { listChanged: true } } },
  );
  server.registerTool("shout", { inputSchema: z.object({ text: z.string() }) }, ({ text }) =>
    answer(text.toUpperCase()),
  );
  server.registerTool("add_tool", { inputSchema: z.object({ name: z.string() }) }, ({ name }) => {
    server.registerTool(name, {}, () => answer(`this is ${name}`));
    return answer("added");
  });
  return server;
}

serveStdio(createServer, { legacy: "reject" });
