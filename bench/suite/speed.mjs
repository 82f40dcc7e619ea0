// Calls. Each group maps a contender to one run, whose `cpu_us` is that contender's own.

import { program } from "../harness/temporary_home.mjs";
import { makeCertificate } from "./certificate.mjs";
import { relayToEcho, startDaemon } from "./daemon.mjs";
import { configure, gateways, startGateway } from "./gateways.mjs";
import { cpuOf, seconds, settled, steady } from "./load.mjs";
import { benchFile, freePort, untilListening } from "./stage.mjs";

const echo = program("bench-echo-server");
const sdk = [process.execPath, benchFile("peers/sdk_calls.js"), "--seconds", seconds];

const direct = (command) => (stage) => stage.measure(command).then(cpuOf("self_cpu_us"));
const floor = (load) => direct([program("bench-driver"), ...load, "--", echo]);
const library = (load, ...how) => direct([program("bench-library"), ...load, ...how, "--", echo]);

function overHttp(name, load, servers = [[echo]]) {
  return async (stage) => {
    const { driver } = await startGateway(stage, name, servers);
    return stage.measure([...driver, ...load]).then(cpuOf("peer_cpu_us"));
  };
}

function overStdio(load) {
  return (stage) => {
    const gateway = [program("troupe"), "--config", configure(stage, [[echo]]), "serve", "--stdio"];
    return stage
      .measure([program("bench-driver"), ...load, "--", ...gateway])
      .then(cpuOf("peer_cpu_us"));
  };
}

function attached(load) {
  return async (stage) => {
    const driver = [program("bench-driver"), "--pid", await startDaemon(stage)];
    return stage.measure([...driver, ...load, "--", ...relayToEcho]).then(cpuOf("peer_cpu_us"));
  };
}

function toTlsUpstream(command) {
  return async (stage) => {
    const { certificate, key } = makeCertificate(stage);
    const port = await freePort();
    stage.start([process.execPath, benchFile("suite/tls_upstream.mjs"), port, certificate, key]);
    await untilListening(port);
    stage.env.NODE_EXTRA_CA_CERTS = certificate;
    return direct(command(`https://127.0.0.1:${port}/mcp`, certificate))(stage);
  };
}

function calls(inFlight) {
  const load = steady(inFlight);
  const each = Object.keys(gateways).map((name) => [
    `${name}, HTTP`,
    overHttp(name, name === "Troupe" ? load : settled(inFlight)),
  ]);
  return {
    floor: floor(load),
    "Troupe, library": library(load),
    "Troupe, library on CAF's scheduler": library(load, "--threads", "sharing"),
    "Troupe, library through a node": library(load, "--node"),
    "TypeScript SDK": direct([...sdk, "-c", inFlight, "--", echo]),
    "Troupe, stdio": overStdio(load),
    "Troupe, attach": attached(load),
    ...Object.fromEntries(each),
  };
}

// The upstream over TLS is a Node program, which needs a warm-up of its own.
const pipelined = [...steady(64), "--warmup", 1e9];
const large = ["--blob", "-s", 32 << 20, "-n", 5, "--warmup", 1];
const listing = ["-n", 1, "--min-tools", 2000, "--timeout", 60];
const hundredServers = Array(100).fill([echo, "--tools", "18"]);

export const speed = {
  sequential: calls(1),
  pipelined: calls(64),
  tls: {
    "Troupe, library": toTlsUpstream((url, authority) => [
      ...[program("bench-library"), ...pipelined, "--url", url, "--ca-file", authority],
    ]),
    "TypeScript SDK": toTlsUpstream((url) => [...sdk, "-c", 64, "--url", url]),
  },
  large: {
    floor: floor(large),
    "Troupe, stdio": overStdio(large),
    "Troupe, HTTP": overHttp("Troupe", large),
  },
  listing: {
    Troupe: overHttp("Troupe", listing, hundredServers),
    "mcp-hub": overHttp("mcp-hub", listing, hundredServers),
  },
};
