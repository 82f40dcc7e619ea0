// The TypeScript SDK's client, which is both a peer and the client in the fault trials.

import {
  Client,
  SSEClientTransport,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

function transportTo({ url, sse, command }) {
  if (url) return new (sse ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(url));
  return new StdioClientTransport({
    command: command[0],
    args: command.slice(1),
    stderr: "ignore",
  });
}

/** Gives the client at once, so that it can be closed even if `connected` never settles. */
export function sdkClient(target, mode = "legacy") {
  const client = new Client({ name: "bench", version: "1" }, { versionNegotiation: { mode } });
  return { client, connected: client.connect(transportTo(target)) };
}
