// usage: node replica_client.js URL MODE FILE
// Has the server "far" append 0, 1, 2 and so on to FILE, in the era that MODE negotiates, until its
// own input ends. Prints the revision, and then a line for each call. Input makes it pause between
// two calls, and more input makes it go on.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const [url, mode, file] = process.argv.slice(2);
const client = new Client({ name: "interop", version: "1" }, { versionNegotiation: { mode } });
await client.connect(new StreamableHTTPClientTransport(new URL(url)));
console.log(client.getNegotiatedProtocolVersion());

let goesOn = true;
let pauses = false;
process.stdin.on("end", () => (goesOn = false)).on("data", () => (pauses = !pauses));
for (let number = 0; goesOn; ++number) {
  if (pauses) {
    console.error("paused");
    await new Promise((resolve) => process.stdin.once("data", resolve));
  }
  const answer = await client
    .callTool({ name: "far__write", arguments: { file, text: String(number) } })
    .then((result) => result.content[0].text, String);
  console.log(answer);
  await new Promise((resolve) => setTimeout(resolve, 10));
}
await client.close();
