// One client's calls, alone and while 150 others list 2,000 tools of 2 KB again and again.

import { program } from "../harness/temporary_home.mjs";
import { startGateway } from "./gateways.mjs";
import { seconds } from "./load.mjs";

const server = [program("bench-echo-server"), "--tools", "1998", "--description", "1900"];
const endless = ["-n", 1e9, "--min-tools", 2000, "--timeout", 120];
// The crowd gathers during this warm-up.
const calls = [...endless, "--warmup", 1e9, "--seconds", seconds];
const listings = [...endless, "--list", "--modern", "-c", 150, "--seconds", 600];

async function alone(stage) {
  const { driver } = await startGateway(stage, "Troupe", [server]);
  return { ...(await stage.measure([...driver, ...calls])), listings_per_s: 0 };
}

async function inCrowd(stage) {
  const { driver } = await startGateway(stage, "Troupe", [server]);
  await stage.measure([...driver, ...endless, "-n", 1]);
  const calling = stage.measure([...driver, ...calls]);
  const [run, crowd] = await Promise.all([
    calling,
    stage.measure([...driver, ...listings], calling),
  ]);
  if (crowd.first_list_ms > seconds * 1000) throw new Error("the crowd came too late");
  return { ...run, listings_per_s: crowd.calls_per_s };
}

export const crowd = { crowd: { alone, "while 150 list": inCrowd } };
