// From a stopped server to a prompt box that takes a click, in a browser with an empty cache, and then its terminal.

import { setTimeout as pause } from "node:timers/promises";

import { descendants, privateMib, residentMib } from "../harness/proc.mjs";
import { measureTerminal } from "./terminal.mjs";

const settleMs = 3000;

export async function measureStart(browser, box, start) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const began = performance.now();
  const server = await start(box, page);
  const ms = performance.now() - began;
  await pause(settleMs);
  const pid = await server.pid();
  const mib = descendants(pid).reduce((sum, child) => sum + privateMib(child), residentMib(pid));
  const script_kb = await page.evaluate(() =>
    performance
      .getEntriesByType("resource")
      .filter(({ name }) => new URL(name).pathname.endsWith(".js"))
      .reduce((sum, { encodedBodySize }) => sum + encodedBodySize / 1000, 0),
  );
  await page.close();
  const terminal = await measureTerminal(server.openShell);
  const flooded_mib = residentMib(pid);
  await server.stop();
  return { ms, mib, script_kb, ...terminal, flooded_mib };
}
