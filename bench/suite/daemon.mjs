// Troupe's daemon, for the length of one run.

import { program } from "../harness/temporary_home.mjs";
import { eventually } from "./stage.mjs";

/** Gives its process id once it answers. */
export async function startDaemon(stage) {
  const daemon = [program("troupe"), "daemon"];
  const { pid } = stage.start([...daemon, "start", "--foreground"]);
  if (!(await eventually(() => stage.run([...daemon, "status"]).status === 0, 10)))
    throw new Error("the daemon did not start");
  return pid;
}

export const relayToEcho = [
  program("troupe"),
  "attach",
  "echo",
  "--",
  program("bench-echo-server"),
];
