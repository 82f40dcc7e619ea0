// A key's echo and a program's output, timed at the WebSocket, without drawing.

import { randomBytes } from "node:crypto";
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

/** `script` only copies a PTY's output, here to nowhere. */
export async function measureBarePty(box) {
  const began = performance.now();
  await box.run("sh", "-c", `script -qc 'cat ${floodName}' /dev/null >/dev/null`);
  return { mb_per_s: (floodMb * 1000) / (performance.now() - began) };
}

/** `openShell` takes a handler of the output, and gives a function that types. */
export async function measureTerminal(openShell) {
  let [tail, onOutput] = ["", () => {}];
  const type = await openShell((text) => {
    tail = tail.slice(-20) + text;
    onOutput();
  });
  const timeUntil = async (keys, awaited) => {
    tail = "";
    const seen = new Promise(
      (resolve) => (onOutput = () => tail.includes(awaited) && resolve(performance.now())),
    );
    const began = performance.now();
    type(keys);
    return (await seen) - began;
  };
  await timeUntil("echo ready$((1+1))\n", "ready2");
  const echoes = [];
  for (let key = 0; key < 60; ++key) {
    await pause(30);
    echoes.push(await timeUntil("x", "x"));
  }
  const ms = await timeUntil(`\x15cat ${floodName}; echo done-$((1+1))\n`, "done-2");
  return { echo_us: median(echoes) * 1000, mb_per_s: (floodMb * 1000) / ms };
}
