// Limits on a gateway's clients.

import { existsSync } from "node:fs";

import { messagesOf, textOf } from "../harness/client.mjs";
import { Connection } from "../harness/connection.mjs";
import { until } from "../harness/temporary_home.mjs";
import { LineClient } from "./line_client.mjs";
import { accepted, KiB, MiB, mock, times } from "./trial.mjs";

const padding = (bytes) => ({ text: "x".repeat(bytes) });

const reaches = (trial, metric, count) =>
  until(`${count} ${metric}`, async () => (await trial.gateway.metric(metric)) === count);

async function lineClientOf(trial, args) {
  trial.configure({ m: mock() });
  return new LineClient(trial, args).initialize();
}

async function requestSize(trial, client) {
  const length = (bytes) => () => client.text("m__length", padding(bytes));
  await trial.works("64 MiB less 1 KiB", `${64 * MiB - KiB}`, length(64 * MiB - KiB));
  await trial.refuses("64 MiB and its envelope", /64 MiB/, length(64 * MiB));
}

/// Makes `count` of something, 64 at a time.
async function many(count, make) {
  for (let left = count; left > 0; left -= 64) await Promise.all(times(Math.min(left, 64), make));
}

export default {
  "a request over HTTP, 64 MiB": async (trial) => requestSize(trial, await trial.clientOf()),
  "a request over stdio, 64 MiB": async (trial) => requestSize(trial, await lineClientOf(trial)),

  async "a request through the daemon, 64 MiB"(trial) {
    trial.configure({ m: mock() });
    await trial.daemon();
    await requestSize(trial, await lineClientOf(trial, ["attach"]));
  },

  async "nesting in a request, 256"(trial) {
    const client = await trial.clientOf();
    const nested = (levels) => async () => {
      const arrays = "[".repeat(levels - 3) + "]".repeat(levels - 3);
      return textOf(await client.call("m__ping", `{"deep":${arrays}}`));
    };
    await trial.works("256", "pong", nested(256));
    await trial.refuses("257", /256 levels/, nested(257));
    await trial.refuses("10,000,000", /256 levels/, nested(1e7));
  },

  async "a client's headers, 64 KiB"(trial) {
    await trial.clientOf();
    const padded = (bytes) => () =>
      trial.client(trial.gateway, `X-Padding: ${"x".repeat(bytes)}\r\n`).text("m__ping");
    await trial.works("63.5 KiB", "pong", padded(63.5 * KiB));
    await trial.refuses("64 KiB", /431.*64 KiB/, padded(64 * KiB));
  },

  async "a batch, 4,096"(trial) {
    const client = await (await trial.clientOf()).initialize("2025-03-26");
    const batch = (count) => async () => {
      const calls = times(count, () => client.message("tools/call", '"name":"m__ping"'));
      return messagesOf(accepted(await client.post(`[${calls}]`))).map(textOf).length;
    };
    await trial.works("4,096", 4096, batch(4096));
    await trial.refuses("4,097", /limit of 4096/, batch(4097));
  },

  async "open requests over HTTP, 128 MiB"(trial) {
    const client = await trial.clientOf();
    for (const count of [1, 2]) {
      trial
        .client(trial.gateway)
        .text("m__hold", padding(63 * MiB))
        .catch(() => {});
      await reaches(trial, "calls_in_flight", count);
    }
    const length = (bytes) => () => client.text("m__length", padding(bytes));
    await trial.works("128 MiB less 3 KiB", `${2 * MiB - 4 * KiB}`, length(2 * MiB - 4 * KiB));
    await trial.refuses("128 MiB and 1 KiB", /128 MiB/, length(2 * MiB));
  },

  async "open requests over stdio, 256 MiB"(trial) {
    const client = await lineClientOf(trial);
    for (let held = 0; held < 8; ++held) {
      client.text("m__hold", padding(31.75 * MiB)).catch(() => {});
      await client.text("m__ping");
    }
    const length = (bytes) => () => client.text("m__length", padding(bytes));
    await trial.works("256 MiB less 1 KiB", `${2 * MiB - KiB}`, length(2 * MiB - KiB));
    await trial.refuses("256 MiB and its envelopes", /256 MiB/, length(2 * MiB));
  },

  async "queued for a server, 256 MiB"(trial) {
    trial.configure({ m: mock() });
    await trial.daemon();
    const attach = ["attach", "--share", "project"];
    const clients = await Promise.all(times(2, () => lineClientOf(trial, attach)));
    for (let held = 0; held < 8; ++held) {
      clients[held % 2].text("m__hold", padding(31.75 * MiB)).catch(() => {});
      await clients[held % 2].text("m__ping");
    }
    const length = (bytes) => () => clients[0].text("m__length", padding(bytes));
    await trial.works("256 MiB less 1 KiB", `${2 * MiB - KiB}`, length(2 * MiB - KiB));
    await trial.refuses("256 MiB and 88", /256 MiB queued/, length(2 * MiB));
  },

  async "unread replies, 256 MiB"(trial) {
    const client = await lineClientOf(trial);
    const unread = (count) => async () => {
      client.child.stdout.pause();
      const replies = times(count, () => client.text("m__sized", { bytes: 8 * MiB }));
      const all = Promise.all(replies);
      all.catch(() => {});
      // The server answers in order, so its note comes after the last reply.
      const note = trial.path(`note-${count}`);
      client.text("m__touch", { path: note }).catch(() => {});
      await until("the replies", () => client.child.exitCode !== null || existsSync(note));
      client.child.stdout.resume();
      return (await all).length;
    };
    await trial.works("248 MiB", 31, unread(31));
    await trial.refuses("272 MiB", /256 MiB/, unread(34));
  },

  async "sessions, 4,096"(trial) {
    await trial.clientOf(mock(), { gateway: { maxConnections: 5000 } });
    const busySession = async () => {
      const client = await trial.client(trial.gateway).initialize();
      await client.listen();
      client.connection.close();
    };
    await trial.works("4,096", 4096, async () => {
      await many(4096, busySession);
      return trial.gateway.metric("sessions");
    });
    await trial.refuses("4,097", /503.*4096 sessions/, busySession);
  },

  async "connections, 4,096"(trial) {
    const client = await trial.clientOf();
    await client.text("m__ping");
    client.close();
    const busyConnection = () =>
      new Promise((resolve) => {
        const listener = trial.client(trial.gateway);
        listener.connection.socket.once("data", resolve);
        listener.ask("subscriptions/listen", '"notifications":{}').catch(() => {});
      });
    await many(4095, busyConnection);
    await trial.works("the 4,096th", 4096, () => trial.gateway.metric("http_connections"));
    await busyConnection();
    await trial.refuses("the 4,097th", /503.*4096 connections/, async () =>
      accepted(await new Connection(trial.gateway.port).response()),
    );
  },
};
