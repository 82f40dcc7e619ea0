// bench-driver, as a gateway's client of the server `steady`, which is bench-echo-server.

import { program } from "../harness/temporary_home.mjs";

export const steadyServer = { steady: { command: program("bench-echo-server") } };

/// Gives the driver's report. Throws unless every reply was right.
export async function drive(site, port, { seconds, inFlight }) {
  const options = {
    "--http": port,
    "--path": "/mcp/steady",
    "--seconds": seconds,
    "--timeout": 30,
  };
  const load = ["-c", inFlight, "-n", 1e9];
  const words = [program("bench-driver"), ...Object.entries(options).flat(), ...load];
  const driver = site.spawn(words.map(String));
  if ((await driver.ended) !== 0) throw new Error(`the driver: ${driver.out}${driver.err}`);
  return JSON.parse(driver.out);
}
