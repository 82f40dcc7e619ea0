// usage: node official_client.js CLIENT SERVER
// Lists and calls the tools of the program SERVER with an official client, and prints what that
// client saw as JSON.

import * as v2 from "@modelcontextprotocol/client";
import * as v2Stdio from "@modelcontextprotocol/client/stdio";
import * as v1 from "@modelcontextprotocol/sdk/client/index.js";
import * as v1Stdio from "@modelcontextprotocol/sdk/client/stdio.js";

const [clientName, command] = process.argv.slice(2);
const info = { name: "interop", version: "1" };

async function connectV1() {
  const client = new v1.Client(info);
  const transport = new v1Stdio.StdioClientTransport({ command });
  // This client tells only its transport what was agreed.
  let version;
  transport.setProtocolVersion = (agreed) => (version = agreed);
  await client.connect(transport);
  return { client, version };
}

async function connectV2(mode) {
  const client = new v2.Client(info, { versionNegotiation: { mode } });
  await client.connect(new v2Stdio.StdioClientTransport({ command }));
  const version = client.getNegotiatedProtocolVersion();
  return { client, version };
}

const { client, version } = await {
  v1: connectV1,
  "v2-legacy": () => connectV2("legacy"),
  "v2-auto": () => connectV2("auto"),
}[clientName]();

const { tools } = await client.listTools();
const seen = {
  version,
  server: client.getServerVersion()?.name,
  tools: tools.map((tool) => tool.name).sort(),
  greeting: await client.callTool({ name: "greet", arguments: { name: "Zoë" } }),
  sum: await client.callTool({ name: "add", arguments: { a: 2, b: 40 } }),
  refusal: await client.callTool({ name: "add", arguments: { a: "two", b: 40 } }),
};
await client.close();
console.log(JSON.stringify(seen));
