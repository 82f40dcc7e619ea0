// A remote MCP server on loopback, with faults on demand. The argument is its options as JSON. It
// prints its port, then answers each line of JSON on stdin, an order, with a line.

import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

import { Server } from "./server.js";

const options = { era: "legacy", port: 0, ...JSON.parse(process.argv[2]) };
const server = new Server(options, note);
const seen = [];
const faults = [];
let waiter = null;

function note(entry) {
  seen.push(entry);
  waiter?.();
}

async function handle(request, response) {
  const body = await text(request).catch(() => null);
  if (body === null) return;
  const message = body.startsWith("{") ? JSON.parse(body) : {};
  const what = message.method ?? request.method;
  const { url, headers } = request;
  note({ what, url, headers, params: message.params, port: request.socket.remotePort });
  response.on("close", () => response.writableFinished || note({ what: `closed ${what}` }));

  const fault = faults.find((one) => one.times > 0 && [what, "*"].includes(one.on));
  if (!fault) return server.serve(request, response, message);
  fault.times -= 1;
  if (fault.cut) return request.socket.destroy();
  if (fault.raw) return request.socket.end(fault.raw.replace("$ID", message.id));
  if (fault.hang) return;
  response.writeHead(fault.status, fault.headers);
  response.end(fault.body?.replace("$ID", message.id));
}

const orders = {
  fault: (fault) => faults.push({ times: 1, ...fault }),
  no_faults: () => faults.splice(0),
  set: (changes) => Object.assign(options, changes),
  seen: ({ what, count }) =>
    new Promise((resolve) => {
      waiter = () => {
        const found = seen.filter((entry) => entry.what === what);
        if (found.length >= count) resolve(found);
      };
      waiter();
    }),
  forget_sessions: () => server.forgetSessions(),
  end_streams: () => server.endStreams(),
  notify: (method) => server.broadcast({ method }),
  ask: ({ method, times }) => {
    for (let id = 0; id < times; id += 1) server.broadcast({ id, method, params: {} });
  },
  release: () => server.release(),
};

function makeListener() {
  // Takes connections and never says a word.
  if (options.mute) return net.createServer(() => note({ what: "connection" }));
  if (!options.tls) return http.createServer(handle);
  const [key, cert] = [".key", ".pem"].map((suffix) => readFileSync(options.tls + suffix));
  return https.createServer({ key, cert }, handle);
}

const listener = makeListener();
// So that a slow machine does not lose its pooled connections in the middle of a test.
listener.keepAliveTimeout = 60_000;
listener.listen({ port: options.port, host: "127.0.0.1", backlog: 4096 }, () =>
  console.log(listener.address().port),
);
for await (const line of createInterface({ input: process.stdin })) {
  const [[name, argument]] = Object.entries(JSON.parse(line));
  console.log(JSON.stringify((await orders[name](argument)) ?? null));
}
process.exit();
