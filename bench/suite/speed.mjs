// Calls. Each group maps a contender to one run, whose `cpu_us` is that contender's own.

import { execFileSync } from "node:child_process";
import { join } from "node:path";

import { program } from "../harness/temporary_home.mjs";
import { configure, gateways, startGateway } from "./gateways.mjs";
import { benchFile, eventually, freePort, isListening } from "./stage.mjs";

const seconds = 1.5;
const endless = ["-n", 1e9, "--warmup", 1e9, "--seconds", seconds];
const echo = program("bench-echo-server");
const sdk = [process.execPath, benchFile("peers/sdk_calls.js"), "--seconds", seconds];

const cpuOf = (field) => (run) => ({ ...run, cpu_us: run[field] });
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

function toTlsUpstream(command) {
  return async (stage) => {
    const [certificate, key] = ["certificate.pem", "key.pem"].map((name) => join(stage.home, name));
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench";
    const extras = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key];
    execFileSync("openssl", [...request.split(" "), ...extras], { stdio: "ignore" });
    const port = await freePort();
    stage.start([process.execPath, benchFile("suite/tls_upstream.mjs"), port, certificate, key]);
    await eventually(() => isListening(port), 10);
    stage.env.NODE_EXTRA_CA_CERTS = certificate;
    return direct(command(`https://127.0.0.1:${port}/mcp`, certificate))(stage);
  };
}

function calls(inFlight) {
  const load = [...endless, "-c", inFlight];
  const each = Object.keys(gateways).map((name) => [`${name}, HTTP`, overHttp(name, load)]);
  return {
    floor: floor(load),
    "Troupe, library": library(load),
    "Troupe, library on CAF's scheduler": library(load, "--threads", "sharing"),
    "Troupe, library through a node": library(load, "--node"),
    "TypeScript SDK": direct([...sdk, "-c", inFlight, "--", echo]),
    "Troupe, stdio": overStdio(load),
    ...Object.fromEntries(each),
  };
}

const pipelined = [...endless, "-c", 64];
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
