// usage: sandbox_listeners.js FOLDER
// Listens in four ways, prints where as JSON, and ends with its input.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:net";

async function listen(...address) {
  const server = createServer((socket) => socket.on("error", () => {}).end()).listen(...address);
  await once(server, "listening");
  return server.address();
}

const folder = process.argv[2];
const udp = createSocket("udp4").on("message", (text, from) =>
  udp.send(text, from.port, from.address),
);
await once(udp.bind(0, "127.0.0.1"), "listening");
const tcp = await listen(0, "127.0.0.1");
await listen(`${folder}/socket`);
await listen(`\0${folder}`);
console.log(JSON.stringify({ tcp: tcp.port, udp: udp.address().port, folder, pid: process.pid }));
process.stdin.on("end", () => process.exit()).resume();
