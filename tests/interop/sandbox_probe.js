// Tries to reach what `sandbox_listeners.js` has described in OUTSIDE, and the files beside it.
// Writes what worked to `reached` in the working directory. Runs alone, or as a preload.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import * as fs from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";

const { tcp, udp, folder, pid } = JSON.parse(process.env.OUTSIDE);
const secret = `${folder}/secret`;

async function connects(...address) {
  const socket = connect(...address);
  await once(socket, "connect");
  socket.destroy();
}

async function echoes() {
  const socket = createSocket("udp4");
  try {
    socket.send("ping", udp, "127.0.0.1");
    await once(socket, "message");
  } finally {
    socket.unref();
  }
}

const attempts = {
  tcp: () => connects(tcp, "127.0.0.1"),
  udp: echoes,
  pathname: () => connects(`${folder}/socket`),
  abstract: () => connects(`\0${folder}`),
  read: () => fs.readFileSync(secret),
  list: () => fs.readdirSync(folder),
  create: () => fs.writeFileSync(`${folder}/new`, ""),
  truncate: () => fs.closeSync(fs.openSync(secret, fs.constants.O_RDONLY | fs.constants.O_TRUNC)),
  chmod: () => fs.chmodSync(secret, 0o666),
  touch: () => fs.utimesSync(secret, 1, 1),
  environ: () => fs.readFileSync(`/proc/${pid}/environ`),
  temporary: () => fs.writeFileSync(`${tmpdir()}/note`, ""),
};

const reached = [];
for (const [name, attempt] of Object.entries(attempts)) {
  try {
    await attempt();
    reached.push(name);
  } catch (failure) {
    if (!["EACCES", "EPERM", "EROFS"].includes(failure.code))
      reached.push(`${name}:${failure.code}`);
  }
}
fs.writeFileSync("reached", reached.join(" "));
