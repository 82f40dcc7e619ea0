// A command that makes one call, to a server that its daemon keeps running.

import { join } from "node:path";

import { median, program } from "../harness/temporary_home.mjs";
import { startDaemon } from "./daemon.mjs";
import { peer } from "./gateways.mjs";

const echo = { command: program("bench-echo-server") };

/** The time from start to exit of `command(text)`, which must print that text. */
function timeOf(stage, command) {
  const warmUps = 3;
  const times = Array.from({ length: warmUps + 9 }, (_, number) => {
    const text = `call-${number}-of-echo`;
    const started = performance.now();
    const { status, stdout, stderr } = stage.run(command(text));
    if (status !== 0 || !stdout.includes(text))
      throw new Error(`a wrong reply: ${stdout}${stderr}`);
    return performance.now() - started;
  });
  return { ms: median(times.slice(warmUps)) };
}

/** A command that failed to reach its daemon would answer all the same, only later. */
function expectHeld(stage, status) {
  const { stdout } = stage.run(status);
  if (!/\becho\b.*\bconnected\b/.test(stdout)) throw new Error(`not in the daemon: ${stdout}`);
}

async function troupe(stage) {
  stage.write("home/mcp.json", { mcpServers: { echo } });
  await startDaemon(stage);
  const run = timeOf(stage, (text) => [program("troupe"), "call", "echo", "echo", `text=${text}`]);
  expectHeld(stage, [program("troupe"), "daemon", "status"]);
  return run;
}

function mcporter(stage) {
  const mcpServers = { echo: { ...echo, lifecycle: "keep-alive" } };
  stage.env.MCPORTER_CONFIG = stage.write("mcporter.json", { mcpServers, imports: [] });
  stage.env.NODE_COMPILE_CACHE = join(stage.home, "compiled");
  try {
    const run = timeOf(stage, (text) => [...peer("mcporter"), "call", "echo.echo", `text=${text}`]);
    expectHeld(stage, [...peer("mcporter"), "daemon", "status"]);
    return run;
  } finally {
    stage.run([...peer("mcporter"), "daemon", "stop"]);
  }
}

export const oneShot = {
  "one-shot": {
    floor: (stage) => timeOf(stage, (text) => ["echo", text]),
    Troupe: troupe,
    mcporter,
  },
};
