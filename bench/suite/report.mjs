// From runs, by group and contender, to Markdown.

import { median as middleOf } from "../harness/temporary_home.mjs";
import { tenfoldSizes } from "./footprint.mjs";

export const median = (runs, field) => middleOf(runs.map((run) => run[field]));

export const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

export function table([head, ...rows], alignment = "--:") {
  const line = (cells) => `| ${cells.join(" | ")} |`;
  return [line(head), `|---|${`${alignment}|`.repeat(head.length - 1)}`, ...rows.map(line)].join(
    "\n",
  );
}

const middle =
  (field, unit = 1) =>
  (runs) =>
    number(median(runs, field) / unit);

export const spread =
  (field, unit = 1) =>
  (runs) => {
    const values = runs.map((run) => run[field] / unit);
    const [lowest, highest] = [Math.min(...values), Math.max(...values)].map(number);
    return `${middle(field, unit)(runs)} (${lowest}-${highest})`;
  };

const cpu = { "CPU a call, µs": middle("cpu_us") };
const rate = { "Calls a second": spread("calls_per_s"), ...cpu };
const latency = { "Median, µs": spread("p50_us"), "p99, µs": middle("p99_us"), ...cpu };
const proxyRate = { ...rate, "The driver's, µs": middle("self_cpu_us") };
const layouts = {
  proxy: ["To an HTTP upstream, 64 in flight", proxyRate],
  "proxy-sequential": ["To an HTTP upstream, one at a time", latency],
  "proxy-4k": ["To an HTTP upstream, 4 KiB each way", proxyRate],
  "proxy-64k": ["To an HTTP upstream, 64 KiB each way", proxyRate],
  "proxy-modern": ["To an HTTP upstream, in 2026-07-28", proxyRate],
  "proxy-tls": ["To an HTTP upstream, from TLS with a token", proxyRate],
  sequential: ["One call at a time", latency],
  pipelined: ["64 calls in flight", rate],
  tls: ["64 in flight to a modern upstream over TLS", rate],
  tokens: ["Token, and calls in flight", { "Median, µs": spread("p50_us"), ...rate }],
  large: [
    "A 32 MiB result",
    { "Median, ms": spread("p50_us", 1000), "Peak, MiB": middle("peer_peak_kib", 1024) },
  ],
  listing: [
    "100 servers, 2,000 tools",
    { "From start to all listed, ms": spread("first_list_ms") },
  ],
  "one-shot": ["A command that makes one call", { "From start to exit, ms": spread("ms") }],
  crowd: [
    "A call at a gateway with 2,000 tools",
    {
      "Median, µs": spread("p50_us"),
      "p99, µs": middle("p99_us"),
      "Listings a second": middle("listings_per_s"),
    },
  ],
  idle: [
    "Idle with 10 servers",
    {
      "Resident, MiB": spread("mib"),
      "Private, MiB": spread("private_mib"),
      "Wake-ups in 5 s": spread("wake_ups"),
    },
  ],
  attach: ["A relay under load", { "Private, MiB": spread("mib") }],
  tenfold: [
    "Ten times as many",
    {
      "Time, ms": spread("ms"),
      "Memory, MiB": middle("kib", 1024),
      "A call, µs": spread("call_us"),
    },
  ],
};

function groupTable(group, contenders) {
  const [title, columns] = layouts[group];
  const cells = (runs) => Object.values(columns).map((column) => column(runs));
  const rows = Object.entries(contenders).map(([name, runs]) => [name, ...cells(runs)]);
  return table([[title, ...Object.keys(columns)], ...rows]);
}

/** Each is what is compared, its value, the least or the most that it may be, and any aim. */
function targets(results) {
  const of = (group, name, field) => median(results[group]?.[name] ?? [], field);
  const ratio = (group, name, other, field) => of(group, name, field) / of(group, other, field);
  const peers = ["mcp-hub", "supergateway", "mcp-proxy"];
  const toPeer = (group, peer, field) => ratio(group, "Troupe, HTTP", `${peer}, HTTP`, field);
  const toPeers = (group, field) => peers.map((peer) => toPeer(group, peer, field));
  const toSdk = (group, field) => ratio(group, "Troupe, library", "TypeScript SDK", field);
  const toHaproxy = (group, field) => ratio(group, "Troupe", "HAProxy", field);
  const doors = ["Troupe, stdio", "Troupe, HTTP"];
  const tenfold = (field) =>
    Object.entries(tenfoldSizes).map(([kind, size]) =>
      ratio("tenfold", `${kind} ${10 * size}`, `${kind} ${size}`, field),
    );
  return [
    [
      "To an HTTP upstream, 64 in flight: share of HAProxy's rate",
      toHaproxy("proxy", "calls_per_s"),
      { least: 0.7, aim: 1 },
    ],
    [
      "To an HTTP upstream, sequential: times HAProxy's median",
      toHaproxy("proxy-sequential", "p50_us"),
      { most: 1.3, aim: 1.1 },
    ],
    [
      "To an HTTP upstream, 64 KiB: share of HAProxy's rate",
      toHaproxy("proxy-64k", "calls_per_s"),
      { least: 0.8 },
    ],
    [
      "HTTP gateway, 64 in flight: times mcp-hub's rate",
      toPeer("pipelined", "mcp-hub", "calls_per_s"),
      { least: 12, aim: 15 },
    ],
    [
      "`attach`, 64 in flight: share of the floor's rate",
      ratio("pipelined", "Troupe, attach", "floor", "calls_per_s"),
      { least: 0.28 },
    ],
    [
      "`attach`, sequential: times the floor's median",
      ratio("sequential", "Troupe, attach", "floor", "p50_us"),
      { most: 4 },
    ],
    [
      "A one-shot `call`: share of mcporter's time",
      ratio("one-shot", "Troupe", "mcporter", "ms"),
      { most: 0.1 },
    ],
    [
      "A call while 150 clients list: times its usual median",
      ratio("crowd", "while 150 list", "alone", "p50_us"),
      { most: 3 },
    ],
    [
      "A JWT, one at a time: times a static token's median",
      ratio("tokens", "JWT, 1", "static, 1", "p50_us"),
      { most: 1.1 },
    ],
    [
      "A JWT, 64 in flight: times a static token's CPU time",
      ratio("tokens", "JWT, 64", "static, 64", "cpu_us"),
      { most: 1.1 },
    ],
    [
      "HTTP gateway, sequential: share of the best peer's median",
      Math.max(...toPeers("sequential", "p50_us")),
      { most: 1 / 3 },
    ],
    [
      "stdio gateway, sequential: times the floor's median",
      ratio("sequential", "Troupe, stdio", "floor", "p50_us"),
      { most: 5 },
    ],
    [
      "stdio gateway, 64 in flight: share of the floor's rate",
      ratio("pipelined", "Troupe, stdio", "floor", "calls_per_s"),
      { least: 0.35 },
    ],
    [
      "Library, 64 in flight: times the SDK's rate",
      toSdk("pipelined", "calls_per_s"),
      { least: 7 },
    ],
    ["Library, sequential: share of the SDK's median", toSdk("sequential", "p50_us"), { most: 1 }],
    [
      "Library on CAF's scheduler, sequential: share of the SDK's median",
      ratio("sequential", "Troupe, library on CAF's scheduler", "TypeScript SDK", "p50_us"),
      { most: 0.9 },
    ],
    [
      "Library over TLS, 64 in flight: times the SDK's rate",
      toSdk("tls", "calls_per_s"),
      { least: 3 },
    ],
    [
      "Through a node, sequential: times the local median",
      ratio("sequential", "Troupe, library through a node", "Troupe, library", "p50_us"),
      { most: 3 },
    ],
    [
      "Through a node, 64 in flight: the coordinator's CPU a call, µs",
      of("pipelined", "Troupe, library through a node", "peer_cpu_us"),
      { most: 0.1 },
    ],
    [
      "32 MiB, the slower gateway: times the floor's time",
      Math.max(...doors.map((door) => ratio("large", door, "floor", "p50_us"))),
      { most: 2.5 },
    ],
    [
      "32 MiB: peak memory, in times its size",
      Math.max(...doors.map((door) => of("large", door, "peer_peak_kib") / (32 << 10))),
      { most: 4 },
    ],
    ["Idle gateway with its keepers, MiB", of("idle", "Troupe", "mib"), { most: 15 }],
    [
      "Idle gateway with its keepers, private MiB",
      of("idle", "Troupe", "private_mib"),
      { most: 6 },
    ],
    ["Idle gateway: wake-ups", of("idle", "Troupe", "wake_ups"), { most: 0 }],
    ["`troupe attach`: private MiB", of("attach", "troupe attach", "mib"), { most: 2 }],
    [
      "100 servers listed: share of mcp-hub's time",
      ratio("listing", "Troupe", "mcp-hub", "first_list_ms"),
      { most: 1 / 3 },
    ],
    ["Ten times as many, the worst kind: times the time", Math.max(...tenfold("ms")), { most: 12 }],
    [
      "Ten times as many, the worst kind: times the memory",
      Math.max(...tenfold("kib")),
      { most: 12 },
    ],
    [
      "Ten times as many, the worst kind: times one call",
      Math.max(...tenfold("call_us")),
      { most: 1 },
    ],
  ].filter(([, value]) => value !== undefined && !Number.isNaN(value));
}

function targetRow([what, value, { least, most, aim }]) {
  const wanted = least === undefined ? `at most ${number(most)}` : `at least ${number(least)}`;
  const aimed = aim === undefined ? "" : ` (aim ${number(aim)})`;
  return [what, number(value), wanted + aimed, value >= least || value <= most ? "yes" : "**no**"];
}

export function report(results) {
  const groups = Object.entries(results).map(([group, contenders]) =>
    groupTable(group, contenders),
  );
  return [
    ...groups,
    table([["Target", "Measured", "Wanted", "Met"], ...targets(results).map(targetRow)]),
  ].join("\n\n");
}
