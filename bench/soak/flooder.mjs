// usage: flooder.mjs COUNTER [--http]
// A server whose tool `flood` never answers, and sends notifications of every kind as fast as they
// are read. The file COUNTER says how many it has sent. With --http it prints its port.

import { openSync, writeSync } from "node:fs";

import { serveHttp, serveStdio } from "../harness/mock.mjs";

const counter = openSync(process.argv[2], "w");
const overHttp = process.argv[3] === "--http";
const uri = "mock://feed";

function framed(method, params) {
  const message = `{"jsonrpc":"2.0","method":"notifications/${method}","params":{${params}}}\n`;
  return overHttp ? `data: ${message}\n` : message;
}

function flood(stream, token, sent) {
  const burst = [framed("tools/list_changed", "")];
  for (let n = sent; burst.length < 500; ++n) {
    burst.push(
      framed("message", `"level":"error","data":"line ${n}"`),
      framed("resources/updated", `"uri":"${uri}"`),
      framed("progress", `"progressToken":${token},"progress":${n}`),
      framed("unheard_of", `"n":${n}`),
    );
  }
  writeSync(counter, String(sent), 0);
  // Between bursts it answers the lists that it has provoked.
  stream.write(burst.join(""), () => setImmediate(flood, stream, token, sent + burst.length));
}

const definition = {
  capabilities: { tools: { listChanged: true }, resources: { subscribe: true }, logging: {} },
  tools: {
    flood(_, { params, stream }) {
      if (overHttp) stream.setHeader("Content-Type", "text/event-stream");
      flood(stream, JSON.stringify(params._meta.progressToken), 0);
    },
  },
  methods: {
    "resources/list": () => ({ resources: [{ uri, name: "feed" }] }),
    "resources/templates/list": () => ({ resourceTemplates: [] }),
    "resources/subscribe": () => ({}),
    "logging/setLevel": () => ({}),
  },
};

if (overHttp) console.log((await serveHttp(definition)).address().port);
else serveStdio(definition);
