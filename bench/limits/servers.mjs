// Limits on what a server sends, and on what waits for one.

import { createServer } from "node:http";

import { until } from "../harness/temporary_home.mjs";
import { LineClient } from "./line_client.mjs";
import { KiB, MiB, mock, times } from "./trial.mjs";

async function replySize(trial, entry) {
  const client = await trial.clientOf(entry);
  const sized = async (bytes) => (await client.text("m__sized", { bytes })).length > bytes - 100;
  // The gateway's own reply has a few more members.
  await trial.works("64 MiB less 1 KiB", true, () => sized(64 * MiB - KiB));
  await trial.refuses("64 MiB and 1", /limit of 64 MiB/, () => sized(64 * MiB + 1));
  await trial.works("the next call", "pong", () => client.text("m__ping"));
}

async function toolCount(trial, options) {
  trial.configure({ m: mock(options) });
  const { servers } = JSON.parse(await trial.run("list", "--json"));
  return servers[0].toolCount;
}

async function pingRemote(trial, options) {
  trial.configure({ m: await trial.remote(options) });
  return (await trial.run("call", "m", "ping")).trim();
}

async function lineClientOf(trial, entry) {
  trial.configure({ m: entry });
  return new LineClient(trial).initialize();
}

/// The numbers of the reads that answered these, made in one shell.
async function readAll(trial, uris) {
  const shell = trial.start(["shell", "--json"]);
  shell.stdin.end(uris.map((uri) => `read m mock://${uri}\n`).join(""));
  await shell.ended;
  const results = shell.out.trim().split("\n");
  return results.map((line) => parseInt(JSON.parse(line).contents[0].text));
}

/// A login whose token comes in an answer of that size.
async function logIn(trial, bytes) {
  const issuer = createServer((request, response) => {
    const documents = {
      "/.well-known/oauth-protected-resource/mcp": {
        resource: `${at}/mcp`,
        authorization_servers: [at],
      },
      "/.well-known/oauth-authorization-server": { issuer: at, token_endpoint: `${at}/token` },
      "/token": { access_token: "granted", token_type: "Bearer" },
    };
    const document = documents[request.url];
    if (request.headers.authorization === "Bearer granted") {
      return response.writeHead(307, { Location: url }).end();
    }
    if (!document) return response.writeHead(401, { "WWW-Authenticate": "Bearer" }).end();
    response.setHeader("Content-Type", "application/json");
    response.end(JSON.stringify(document).padEnd(request.url === "/token" ? bytes : 0));
  });
  await new Promise((resolve) => issuer.listen(0, "127.0.0.1", resolve));
  trial.atClose(() => issuer.close());
  const at = `http://127.0.0.1:${issuer.address().port}`;
  const { url } = await trial.remote({ modern: true });
  const oauth = {
    grant: "client_credentials",
    clientId: "bench",
    clientSecret: "not-a-secret",
    issuer: at,
  };
  trial.configure({ m: { url: `${at}/mcp`, oauth } });
  return (await trial.run("call", "m", "ping")).trim();
}

export default {
  "a reply over stdio, 64 MiB": (trial) => replySize(trial, mock()),
  "a reply over HTTP, 64 MiB": async (trial) => replySize(trial, await trial.remote()),

  async "nesting in a reply, 256"(trial) {
    const client = await trial.clientOf();
    const nested = (levels) => () => client.text("m__nested", { levels });
    await trial.works("256", "deep", nested(256));
    await trial.refuses("257", /256 levels/, nested(257));
    await trial.refuses("10,000,000", /256 levels/, nested(1e7));
  },

  async "items of a list, 10,000"(trial) {
    await trial.works("10,000", 10_000, () => toolCount(trial, { items: 10_000 }));
    await trial.refuses("10,001", /10000 items/, () => toolCount(trial, { items: 10_001 }));
  },

  async "pages of a list, 1,000"(trial) {
    await trial.works("1,000", 1000, () => toolCount(trial, { items: 1, pages: 1000 }));
    await trial.refuses("1,001", /1000 pages/, () => toolCount(trial, { items: 1, pages: 1001 }));
  },

  async "pending calls of a server, 4,096"(trial) {
    const client = await trial.clientOf();
    // In two sessions, as one has a limit of its own.
    for (const count of [2048, 2047]) {
      const session = await trial.client(trial.gateway).initialize("2025-03-26");
      const batch = times(count, () => session.message("tools/call", '"name":"m__hold"'));
      session.post(`[${batch}]`).catch(() => {});
    }
    const inFlight = (count) =>
      until("the calls", async () => (await trial.gateway.metric("calls_in_flight")) === count);
    await inFlight(4095);
    await trial.works("the 4,096th", "pong", () => client.text("m__ping"));
    trial
      .client(trial.gateway)
      .call("m__hold")
      .catch(() => {});
    await inFlight(4096);
    await trial.refuses("the 4,097th", /4096 pending calls/, () => client.text("m__ping"));
  },

  async "a server's headers, 64 KiB"(trial) {
    await trial.works("63.5 KiB", "pong", () => pingRemote(trial, { headerBytes: 63.5 * KiB }));
    await trial.refuses("64 KiB", /64 KiB/, () => pingRemote(trial, { headerBytes: 64 * KiB }));
  },

  async "redirects, 5"(trial) {
    await trial.works("5", "pong", () => pingRemote(trial, { redirects: 5 }));
    await trial.refuses("6", /\b5\b|five/, () => pingRemote(trial, { redirects: 6 }));
  },

  async "open questions of a legacy server, 64"(trial) {
    const client = await lineClientOf(trial, mock());
    await trial.works("64", "64", () => client.text("m__ask", { count: 64 }));
    await trial.refuses("65", /limit of 64/, async () => {
      throw new Error(await client.text("m__ask", { count: 65 }));
    });
  },

  async "questions in a round, 64, and rounds, 32"(trial) {
    const client = await lineClientOf(trial, mock({ modern: true }));
    await trial.works("64", "64", () => client.text("m__ask", { count: 64 }));
    await trial.refuses("65", /64 questions/, () => client.text("m__ask", { count: 65 }));
    await trial.works("32 rounds", "32", () => client.text("m__rounds", { count: 32 }));
    await trial.refuses("33", /32 rounds/, () => client.text("m__rounds", { count: 33 }));
  },

  async "kept reads, 32 of 256 KiB"(trial) {
    trial.configure({ m: mock({ modern: true }) });
    const isKept = async (bytes, count) => {
      const numbers = await readAll(trial, [...times(count, (n) => `${bytes}/${n}`), `${bytes}/0`]);
      return numbers.at(-1) === numbers[0];
    };
    await trial.works("32 are kept", true, () => isKept(1, 32));
    await trial.works("the 33rd displaces the first", false, () => isKept(1, 33));
    await trial.works("255 KiB is kept", true, () => isKept(255 * KiB, 1));
    await trial.works("256 KiB is read again", false, () => isKept(256 * KiB, 1));
  },

  async "a server's log, 64 KiB"(trial) {
    const logAfter = async (name, bytes) => {
      trial.configure({ [name]: mock() });
      await trial.run("call", name, "complain", "--args", JSON.stringify({ bytes }));
      const { log } = JSON.parse(await trial.run("logs", name, "--json"));
      return `${log.startsWith("first")} ${log.endsWith("last\n")} ${log.length <= 64 * KiB}`;
    };
    await trial.works("64 KiB is kept whole", "true true true", () => logAfter("a", 64 * KiB));
    await trial.works("more loses its start", "false true true", () => logAfter("b", 64 * KiB + 1));
  },

  async "an OAuth answer, 1 MiB"(trial) {
    await trial.works("1 MiB", "pong", () => logIn(trial, MiB));
    await trial.refuses("1 MiB and 1", /limit of 1 MiB/, () => logIn(trial, MiB + 1));
  },
};
