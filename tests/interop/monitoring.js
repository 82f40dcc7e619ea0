// usage: node monitoring.js TROUPE
// A gateway's metrics in a real Prometheus, and its spans by OpenTelemetry's own definitions.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { dirname, join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";

// Generated from the OTLP .proto files. Later releases of the package no longer have a decoder.
import definitions from "@opentelemetry/otlp-transformer/build/src/generated/root.js";

import { Agent } from "./differential/line_peer.js";
import { hears, Sandbox, troupe } from "./differential/sandbox.js";

const { ExportTraceServiceRequest } = definitions.opentelemetry.proto.collector.trace.v1;
const inCheckout = (name) => readFileSync(join(import.meta.dirname, "../..", name), "utf8");
const traceId = "0af7651916cd43dd8448eb211c80319c";
const parentId = "00f067aa0ba902b7";
const traceparent = `00-${traceId}-${parentId}-01`;

/** For what another process gives no sign of. */
async function eventually(check) {
  for (const end = Date.now() + 60_000; ; await pause(50)) {
    try {
      return await check();
    } catch (failure) {
      if (Date.now() > end) throw failure;
    }
  }
}

/** A collector, which answers each export with the status that `answer` gives, or not at all. */
async function startCollector(t, answer = () => 200) {
  const collector = { spans: [], requests: [] };
  const attributes = (list) =>
    Object.fromEntries(list.map(({ key, value }) => [key, value.stringValue]));
  const hex = (bytes) => Buffer.from(bytes ?? []).toString("hex");
  const server = http.createServer(async (request, response) => {
    const { resourceSpans } = ExportTraceServiceRequest.decode(await buffer(request));
    const status = answer(collector.requests.push(request));
    if (status === 200)
      for (const { resource, scopeSpans } of resourceSpans)
        for (const span of scopeSpans.flatMap(({ spans }) => spans))
          collector.spans.push({
            ...span,
            traceId: hex(span.traceId),
            spanId: hex(span.spanId),
            parentSpanId: hex(span.parentSpanId),
            attributes: attributes(span.attributes),
            resource: attributes(resource.attributes),
          });
    if (status) response.writeHead(status).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(collector, { url: `http://127.0.0.1:${server.address().port}` });
}

/** A gateway over HTTPS in front of the faulty server `a`. */
class Gateway extends Sandbox {
  servers = {
    a: {
      command: join(dirname(troupe), "faulty-server"),
      args: ["--journal", join(this.root, "journal")],
    },
  };
  certificate = join(this.root, "chain.pem");

  async serve(variables, settings = {}) {
    const key = join(this.root, "key.pem");
    const options =
      "req -x509 -newkey ed25519 -nodes -subj /CN=gateway -addext subjectAltName=IP:127.0.0.1";
    execFileSync("openssl", [...options.split(" "), "-out", this.certificate, "-keyout", key], {
      stdio: "pipe",
    });
    this.configure(this.servers, { gateway: settings });
    Object.assign(this.env, variables);
    const tokens = this.write(
      "tokens",
      "ada name=ada\nprom name=prom metrics\nroot name=root admin\n",
    );
    const files = ["--token-file", tokens, "--cert-file", this.certificate, "--key-file", key];
    this.process = this.start(["serve", "--http", "127.0.0.1:0", ...files]);
    this.log = "";
    this.process.stderr.on("data", (bytes) => (this.log += bytes));
    [, this.host] = (await hears(this.process.stderr, /\/mcp\n/)).match(/https:\/\/(.*)\/mcp/);
    return this;
  }

  async fetch(path, token, headers = {}, body = undefined) {
    const request = https.request(`https://${this.host}${path}`, {
      method: body ? "POST" : "GET",
      ca: readFileSync(this.certificate),
      headers: { Authorization: `Bearer ${token}`, ...headers },
    });
    const [response] = await once(request.end(body), "response");
    return text(response);
  }

  async call(name, { meta, headers, args } = {}) {
    const revision = "2026-07-28";
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": revision,
      "io.modelcontextprotocol/clientCapabilities": {},
      ...meta,
    };
    const message = {
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name, arguments: args, _meta },
    };
    const own = { "Content-Type": "application/json", "MCP-Protocol-Version": revision };
    const all = { ...own, "Mcp-Method": "tools/call", "Mcp-Name": name, ...headers };
    return JSON.parse(await this.fetch("/mcp", "ada", all, JSON.stringify(message)));
  }

  metrics = () => this.fetch("/metrics", "prom");

  /** The `_meta` of each call that the server got. */
  upstream() {
    const lines = readFileSync(join(this.root, "journal"), "utf8").split("\n");
    return lines
      .filter((line) => line.includes("tools/call"))
      .map((line) => JSON.parse(line).params._meta);
  }

  async stop() {
    this.process.kill();
    assert.deepEqual(await once(this.process, "exit"), [0, null]);
  }
}

test("Prometheus reads the metrics, and each query of the dashboard gives data", async (t) => {
  const collector = await startCollector(t);
  const gateway = await new Gateway(t).serve({ OTEL_EXPORTER_OTLP_ENDPOINT: collector.url });
  gateway.write("troupe-token", "prom\n");
  const configuration = inCheckout("packaging/deploy/prometheus.yml")
    .replace("15s", "250ms")
    .replace("mcp.example.com:443", gateway.host);
  const file = gateway.write(
    "prometheus.yml",
    `${configuration}    tls_config: {ca_file: chain.pem}\n`,
  );
  const flags = [
    `--config.file=${file}`,
    "--web.listen-address=127.0.0.1:0",
    "--storage.tsdb.path=data",
  ];
  const prometheus = spawn("prometheus", flags, { env: gateway.env, cwd: gateway.root });
  gateway.children.push(prometheus);
  const listening = /Listening on"? address=(127\.0\.0\.1:\d+)\s/;
  const [, address] = (await hears(prometheus.stderr, listening)).match(listening);
  const query = async (expression) => {
    const answer = await (
      await fetch(`http://${address}/api/v1/query?query=${encodeURIComponent(expression)}`)
    ).json();
    assert.equal(answer.status, "success", `${expression}: ${answer.error}`);
    return answer.data.result.map(({ value }) => Number(value[1]));
  };

  const { panels } = JSON.parse(inCheckout("packaging/deploy/grafana-dashboard.json"));
  const expressions = panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));
  assert.ok(expressions.length >= panels.length && panels.length > 0);
  await eventually(async () => {
    await Promise.all([
      gateway.call("a__echo"),
      gateway.call("a__fail"),
      gateway.fetch("/mcp", "wrong"),
    ]);
    for (const expression of expressions) {
      const values = await query(
        expression.replaceAll("$job", "troupe").replaceAll("$__rate_interval", "1m"),
      );
      assert.ok(
        values.length > 0 && values.every(Number.isFinite),
        `${expression} gave [${values}]`,
      );
    }
  });

  const expiry = Date.parse(new X509Certificate(readFileSync(gateway.certificate)).validTo) / 1000;
  assert.deepEqual(await query("troupe_certificate_expiry_timestamp_seconds"), [expiry]);
  const alerts = inCheckout("docs/deploying.md").match(/(?<=^\| `)[^`]*troupe_[^`]*/gm);
  const firing = async () => (await Promise.all(alerts.map(query))).map(({ length }) => length > 0);
  await eventually(async () => assert.deepEqual(await firing(), [false, false, false, false]));
  gateway.configure({ a: { command: "/nowhere" }, b: { command: "/nowhere", required: true } });
  await eventually(async () => assert.deepEqual(await firing(), [true, true, false, false]));
  gateway.write("key.pem", "not a key");
  await eventually(async () => assert.deepEqual(await firing(), [true, true, true, false]));

  const lint = spawnSync("promtool", ["check", "metrics"], {
    input: await gateway.metrics(),
    encoding: "utf8",
  });
  assert.equal(lint.status, 0, lint.stderr);
  Object.assign(gateway.env, { SSL_CERT_FILE: gateway.certificate, TROUPE_ADMIN_TOKEN: "root" });
  const { servers } = await gateway.json(["list", "--gateway", `https://${gateway.host}`]);
  assert.match(servers[0].changeError, /nowhere/);
});

test("spans join the caller's trace, and the server gets them as its parent", async (t) => {
  const collector = await startCollector(t);
  const gateway = await new Gateway(t).serve({
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_HEADERS: "x-key=made%20up",
    OTEL_RESOURCE_ATTRIBUTES: "deployment.environment.name=test",
    OTEL_BSP_SCHEDULE_DELAY: "3600000",
  });
  const began = Date.now();
  const other = `00-${"1".repeat(32)}-${"2".repeat(16)}-01`;
  await gateway.call("a__echo", {
    headers: { traceparent, tracestate: "a=b" },
    args: { text: "private" },
  });
  await gateway.call("a__fail", {
    meta: { traceparent, mine: 1 },
    headers: { traceparent: other },
  });
  await gateway.call("a__pid", { headers: { traceparent: "wrong" } });
  const inherited = await gateway.call("a__env", {
    meta: { traceparent: traceparent.replace(/1$/, "0") },
    args: { name: "OTEL_EXPORTER_OTLP_HEADERS" },
  });
  assert.equal(inherited.result.isError, true);
  await gateway.call("invented");
  await gateway.stop();

  const [{ url, headers }] = collector.requests;
  assert.deepEqual(
    [url, headers["content-type"], headers["x-key"]],
    ["/v1/traces", "application/x-protobuf", "made up"],
  );
  const [echo, fail, pid, unknown] = collector.spans;
  const names = collector.spans.map(({ name }) => name);
  assert.deepEqual(names, ["tools/call echo", "tools/call fail", "tools/call pid", "tools/call"]);
  assert.deepEqual(echo.resource, {
    "deployment.environment.name": "test",
    "service.name": "troupe",
  });
  assert.deepEqual(echo.attributes, {
    "mcp.method.name": "tools/call",
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "echo",
    "client.address": "127.0.0.1",
    "enduser.id": "ada",
    "troupe.server": "a",
  });
  const { Span, Status } = definitions.opentelemetry.proto.trace.v1;
  assert.deepEqual(
    [echo.kind, echo.traceState, echo.status],
    [Span.SpanKind.SPAN_KIND_SERVER, "a=b", undefined],
  );
  const [start, end] = [echo.startTimeUnixNano, echo.endTimeUnixNano].map(
    (time) => Number(time) / 1e6,
  );
  assert.ok(began <= start && start < end && end <= Date.now(), `${began} ${start} ${end}`);
  for (const span of [echo, fail])
    assert.deepEqual([span.traceId, span.parentSpanId], [traceId, parentId]);
  assert.deepEqual(
    [fail.status.code, fail.attributes["error.type"]],
    [Status.StatusCode.STATUS_CODE_ERROR, "tool_error"],
  );
  assert.deepEqual(
    [pid.parentSpanId, pid.traceId.length, pid.traceId === traceId],
    ["", 32, false],
  );
  assert.equal(unknown.attributes["error.type"], "unknown_tool");

  const upstream = gateway.upstream();
  for (const [index, span] of [echo, fail, pid].entries())
    assert.equal(upstream[index].traceparent, `00-${span.traceId}-${span.spanId}-01`);
  assert.deepEqual([upstream[0].tracestate, upstream[1].mine], ["a=b", 1]);
  assert.match(upstream[3].traceparent, new RegExp(`^00-${traceId}-[0-9a-f]{16}-00$`));
});

test("a reload switches tracing on, and until then _meta passes as it came", async (t) => {
  const collector = await startCollector(t, (count) => (count === 1 ? 503 : 200));
  const gateway = await new Gateway(t).serve({ OTEL_BSP_SCHEDULE_DELAY: "1" });
  await gateway.call("a__pid", { meta: { traceparent } });
  await gateway.call("a__pid", { headers: { traceparent } });
  assert.deepEqual(
    gateway.upstream().map((meta) => meta.traceparent),
    [traceparent, undefined],
  );
  gateway.configure(gateway.servers, { gateway: { tracesEndpoint: `${collector.url}/own` } });
  await eventually(async () => assert.match(await gateway.metrics(), /troupe_spans_total/));
  await gateway.call("a__pid");
  // The first export is refused, and is sent again.
  await eventually(async () => assert.match(await gateway.metrics(), /outcome="exported"} 1\n/));
  assert.deepEqual(
    [collector.requests.map(({ url }) => url), collector.spans.length],
    [["/own", "/own"], 1],
  );
  await eventually(() =>
    assert.match(gateway.log, /spans are not getting through: .* answered 503/),
  );
});

test("a collector that never answers holds up no call and no stop", async (t) => {
  const collector = await startCollector(t, () => undefined);
  const gateway = await new Gateway(t).serve({
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_TIMEOUT: "3600000",
    OTEL_BSP_MAX_QUEUE_SIZE: "5",
  });
  for (let count = 0; count < 20; ++count) assert.ok((await gateway.call("a__pid")).result);
  assert.match(await gateway.metrics(), /outcome="dropped"} 15\n/);
  await gateway.stop();
});

test("a gateway on stdio sends its last spans when its client leaves", async (t) => {
  const collector = await startCollector(t);
  const gateway = new Gateway(t);
  gateway.configure(gateway.servers);
  Object.assign(gateway.env, {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_BSP_SCHEDULE_DELAY: "3600000",
  });
  const agent = await Agent.of(gateway, ["serve", "--stdio"]);
  await agent.call("a__pid");
  const [child] = gateway.children;
  child.stdin.end();
  await once(child, "exit");
  assert.deepEqual(
    collector.spans.map(({ name }) => name),
    ["tools/call pid"],
  );
});
