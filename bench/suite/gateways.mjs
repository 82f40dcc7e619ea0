// How each gateway is put in front of stdio servers.

import { program } from "../harness/temporary_home.mjs";
import { benchFile, freePort } from "./stage.mjs";

export const peer = (name) => [process.execPath, benchFile(`peers/node_modules/.bin/${name}`)];
const shellWords = (command) => command.map((word) => `'${word}'`).join(" ");

export function configure(stage, servers) {
  const entries = servers.map(([command, ...args], index) => [`s${index}`, { command, args }]);
  return stage.write("servers.json", { mcpServers: Object.fromEntries(entries) });
}

export const gateways = {
  Troupe: {
    merges: true,
    command: (port, file) => [
      program("troupe"),
      "--config",
      file,
      "serve",
      "--http",
      `127.0.0.1:${port}`,
    ],
  },
  "mcp-hub": {
    merges: true,
    sse: true,
    command: (port, file) => [...peer("mcp-hub"), "--port", port, "--config", file],
  },
  supergateway: {
    command: (port, file, server) => [
      ...peer("supergateway"),
      ...["--port", port, "--stdio", shellWords(server), "--outputTransport", "streamableHttp"],
      ...["--stateful", "--logLevel", "none"],
    ],
  },
  "mcp-proxy": {
    command: (port, file, server) => [
      ...peer("mcp-proxy"),
      ...["--port", port, "--host", "127.0.0.1", "--no-eventStore", "--", ...server],
    ],
  },
};

/** Does not wait for it to listen. Only one that `merges` can take several servers. */
export async function startGateway(stage, name, servers) {
  const { command, sse } = gateways[name];
  const port = await freePort();
  const { pid } = stage.start(command(port, configure(stage, servers), servers[0]));
  return {
    pid,
    port,
    target: { url: `http://127.0.0.1:${port}/mcp`, sse },
    driver: [program("bench-driver"), sse ? "--sse" : "--http", port, "--pid", pid],
  };
}
