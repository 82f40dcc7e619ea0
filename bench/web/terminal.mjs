// A key's echo and a program's output, timed at the TCP socket. The client's own framing and decoding
// would take a third of an echo's time, and in a flood a share of the cores.

import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import { setTimeout as pause } from "node:timers/promises";

import { median } from "../harness/temporary_home.mjs";

const floodName = "flood.txt";
const floodMb = 20;

export function writeFlood(box) {
  box.write(
    floodName,
    randomBytes(floodMb * 750_000)
      .toString("base64")
      .replace(/.{76}/g, "$&\n"),
  );
}

/** `script` only copies a PTY's output, here to nowhere. The echo is that of a bare relay. */
export async function measureBarePty(box) {
  const server = net.createServer({ noDelay: true });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const relay = spawn(`${process.argv[2]}/bench-pty-relay`, [server.address().port], {
    cwd: box.project,
    // Without a terminal type, Bash scrolls a long line sideways and does not echo every key.
    env: { ...box.environment, TERM: "xterm-256color" },
  });
  const [wire] = await once(server, "connection");
  const { echo_us } = await measureTerminal((onOutput) => ({
    wire: wire.on("data", onOutput),
    type: (keys) => wire.write(keys),
  }));
  wire.end();
  server.close();
  await once(relay, "exit");
  const began = performance.now();
  await box.run("sh", "-c", `script -qc 'cat ${floodName}' /dev/null >/dev/null`);
  return { echo_us, mb_per_s: (floodMb * 1000) / (performance.now() - began) };
}

/** Gives the times at which the socket last began to write, and last got bytes. */
function watchWire(wire) {
  const times = {};
  for (const method of ["_write", "_writev"]) {
    const write = wire[method].bind(wire);
    wire[method] = (...parts) => {
      times.written = performance.now();
      write(...parts);
    };
  }
  wire.prependListener("data", () => (times.read = performance.now()));
  return times;
}

/** `openShell` takes a handler of the output's bytes, and gives its TCP socket and how to type. */
export async function measureTerminal(openShell) {
  let onOutput = () => {};
  const { wire, type } = await openShell((bytes) => onOutput(bytes));
  const times = watchWire(wire);
  // One byte cannot be cut in two, and can be found in any contender's messages as they are.
  const timeUntil = (keys, awaitedByte) =>
    new Promise((resolve) => {
      type(keys);
      const began = times.written;
      onOutput = (bytes) => bytes.includes(awaitedByte) && resolve(times.read - began);
    });
  const printPercent = "printf '\\45'\n";
  await timeUntil(printPercent, "%");
  await pause(100);
  const echoes = [];
  for (let key = 0; key < 100; ++key) {
    await pause(30);
    echoes.push(await timeUntil("x", "x"));
  }
  const ms = await timeUntil(`\x15cat ${floodName}; ${printPercent}`, "%");
  return { echo_us: median(echoes) * 1000, mb_per_s: (floodMb * 1000) / ms };
}
