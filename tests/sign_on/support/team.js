// A gateway with single sign-on, a remote server that says who calls it, and ways to call them.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";

import { eventually, Sandbox } from "../../web/support/sandbox.js";
import { Issuer, jose, serve } from "./issuer.js";

/** With an issuer it needs that issuer's tokens, and its tool `who` gives their subject. */
export async function startRemoteServer(t, issuer) {
  const server = await serve(t, async (request, response) => {
    const json = (status, body, headers) =>
      response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify(body));
    const resource = `${server.url}/mcp`;
    if (request.url.startsWith("/.well-known/"))
      return json(200, {
        resource,
        authorization_servers: [issuer.url],
        scopes_supported: ["mcp"],
      });
    const token = request.headers.authorization?.slice("Bearer ".length) ?? "";
    const { kty, n, e } = issuer?.keys[0] ?? {};
    const claims = issuer
      ? await jose.jwtVerify(token, { kty, n, e }, { audience: resource }).then(
          ({ payload }) => payload,
          () => null,
        )
      : { sub: token || "nobody" };
    if (!claims) return json(401, {}, { "www-authenticate": "Bearer" });
    if (request.method !== "POST") return json(405, {});
    const { id, method } = JSON.parse(Buffer.concat(await request.toArray()));
    if (id === undefined) return response.writeHead(202).end();
    const result = {
      initialize: {
        protocolVersion: "2025-11-25",
        capabilities: { tools: {} },
        serverInfo: { name: "remote", version: "1" },
      },
      "tools/list": {
        tools: ["who", "other"].map((name) => ({
          name,
          description: `For ${claims.sub}.`,
          inputSchema: { type: "object" },
        })),
      },
      "tools/call": { content: [{ type: "text", text: claims.sub }] },
    }[method];
    return json(200, {
      jsonrpc: "2.0",
      id,
      ...(result ? { result } : { error: { code: -32601, message: "unknown" } }),
    });
  });
  return `${server.url}/mcp`;
}

export class Team {
  /** Each has its `url`, its `log` and `stop`. */
  replicas = [];

  /** The public `url` is that of a proxy, which takes the replicas in turn. */
  static async start(t, { servers, oidc, issuerOptions } = {}) {
    const team = new Team();
    t.after(() => team.stop());
    team.box = Sandbox.for(t);
    let turn = 0;
    team.origin = (
      await serve(t, (request, response) => {
        const { url } = team.replicas[++turn % team.replicas.length];
        const { method, headers } = request;
        const onward = http.request(new URL(request.url, url), { method, headers }, (answer) => {
          response.writeHead(answer.statusCode, answer.headers).flushHeaders();
          answer.pipe(response);
        });
        request.pipe(onward).on("error", () => response.destroy());
        response.on("close", () => onward.destroy());
      })
    ).url;
    team.url = `${team.origin}/mcp`;
    team.issuer = await Issuer.start(t, issuerOptions?.(team));
    team.servers = servers ?? { open: { url: await startRemoteServer(t) } };
    team.oidc = {
      issuer: team.issuer.url,
      audience: team.url,
      scopes: ["mcp"],
      groups: { staff: { allow: ["*"] } },
      ...oidc,
    };
    team.save();
    return team;
  }

  save() {
    const { box, servers: mcpServers, oidc } = this;
    box.write(`${box.environment.TROUPE_HOME}/mcp.json`, { mcpServers, gateway: { oidc } });
  }

  async addReplica(...options) {
    const child = spawn("troupe", ["serve", "--http", "127.0.0.1:0", ...options], {
      cwd: this.box.project,
      env: this.box.environment,
      stdio: ["ignore", "ignore", "pipe"],
    });
    const ended = once(child, "close");
    const replica = { log: "", stop: (signal) => (child.kill(signal), ended) };
    replica.url = await new Promise((resolve, reject) => {
      child.stderr.on("data", (bytes) => {
        const found = /Serving MCP at (\S+)\n/.exec((replica.log += bytes));
        if (found) resolve(found[1]);
      });
      ended.then(() => reject(new Error(replica.log)));
    });
    this.replicas.push(replica);
    return replica;
  }

  async stop(signal) {
    for (const replica of this.replicas.splice(0)) {
      await replica.stop(signal);
      assert.doesNotMatch(replica.log, /Sanitizer|runtime error|terminate called/);
    }
  }

  token(sub, claims = {}, header = undefined, key = undefined) {
    return this.issuer.sign(
      { sub, aud: this.url, email: `${sub}@example.com`, groups: ["staff"], ...claims },
      header,
      key,
    );
  }

  post(token, message, headers = {}, url = this.url) {
    return fetch(url, {
      method: "POST",
      headers: {
        authorization: `Bearer ${token}`,
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
        ...headers,
      },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, ...message }),
    });
  }

  /** A request of 2026-07-28, from a client that cannot be asked anything. Gives the status and the answer. */
  async ask(token, method, params = {}, url = this.url) {
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": {},
    };
    const headers = {
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": method,
      ...(params.name && { "mcp-name": params.name }),
    };
    const response = await this.post(token, { method, params: { ...params, _meta } }, headers, url);
    const text = await response.text();
    return {
      status: response.status,
      headers: response.headers,
      text,
      ...(text.startsWith("{") && JSON.parse(text)),
    };
  }

  async tools(token) {
    return (await this.ask(token, "tools/list")).result.tools.map(({ name }) => name);
  }

  /** Gives the tool's text, or else the error. */
  async call(token, name, url = this.url) {
    const { result, error, text } = await this.ask(
      token,
      "tools/call",
      { name, arguments: {} },
      url,
    );
    return result?.content[0].text ?? error ?? text;
  }

  /** A legacy session, with its stream open. `ping` gives the status. */
  async openSession(token) {
    const params = {
      protocolVersion: "2025-11-25",
      capabilities: {},
      clientInfo: { name: "test", version: "1" },
    };
    const opened = await this.post(token, { method: "initialize", params });
    const headers = { "mcp-session-id": opened.headers.get("mcp-session-id") };
    await opened.text();
    const stream = await fetch(this.url, {
      headers: { ...headers, authorization: `Bearer ${token}`, accept: "text/event-stream" },
    });
    assert.equal(stream.status, 200);
    return {
      streamEnd: stream.text().catch(() => "broken"),
      ping: async (using) => (await this.post(using, { method: "ping" }, headers)).status,
    };
  }

  logs(pattern) {
    return eventually(() => assert.match(this.replicas.map(({ log }) => log).join(""), pattern));
  }
}
