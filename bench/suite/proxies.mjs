// From HTTP to an HTTP upstream: Troupe beside plain proxies, which do not read what they forward.

import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";

import { program } from "../harness/temporary_home.mjs";
import { makeCertificate } from "./certificate.mjs";
import { gateways } from "./gateways.mjs";
import { cpuOf, steady } from "./load.mjs";
import { freePort, untilListening } from "./stage.mjs";

// Each gives the command that listens on `port`. With `tls` it ends TLS and checks the token.
const proxies = {
  HAProxy(stage, { port, upstream, tls, bytes }) {
    const pem = () => readFileSync(tls.certificate, "utf8") + readFileSync(tls.key, "utf8");
    // It is fastest with the default buffer, unless a message does not fit in that.
    const settings = `global
  nbthread 1
  maxconn 1000
  tune.bufsize ${Math.max(16 << 10, bytes + (8 << 10))}
listen bench
  mode http
  timeout connect 60s
  timeout client 60s
  timeout server 60s
  bind 127.0.0.1:${port} ${tls ? `ssl crt ${stage.writeText("both.pem", pem())}` : ""}
  ${tls ? `http-request deny unless { req.fhdr(authorization) -m str "Bearer ${tls.token}" }` : ""}
  http-reuse always
  server echo 127.0.0.1:${upstream}
`;
    return ["/usr/sbin/haproxy", "-db", "-f", stage.writeText("haproxy.cfg", settings)];
  },

  nginx(stage, { port, upstream, tls }) {
    const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    const secured = () => `ssl_protocols TLSv1.3;
    ssl_certificate ${tls.certificate};
    ssl_certificate_key ${tls.key};
    if ($http_authorization != "Bearer ${tls.token}") { return 401; }`;
    // The buffers hold a whole message, which would otherwise go through a file.
    const settings = `daemon off;
master_process off;
${process.getuid() === 0 ? "user root;" : ""}
pid nginx.pid;
events { worker_connections 1000; }
http {
  access_log off;
  ${folders.map((name) => `${name}_temp_path ${name};`).join(" ")}
  keepalive_requests 1000000000;
  client_body_buffer_size 128k;
  proxy_buffer_size 128k;
  proxy_buffers 4 128k;
  upstream echo { server 127.0.0.1:${upstream}; keepalive 256; keepalive_requests 1000000000; }
  server {
    listen 127.0.0.1:${port} ${tls ? "ssl" : ""};
    ${tls ? secured() : ""}
    location / { proxy_pass http://echo; proxy_http_version 1.1; proxy_set_header Connection ""; }
  }
}
`;
    const file = stage.writeText("nginx.conf", settings);
    return ["/usr/sbin/nginx", "-e", "stderr", "-p", stage.home, "-c", file];
  },

  Troupe(stage, { port, upstream, tls }) {
    const mcpServers = { s0: { url: `http://127.0.0.1:${upstream}/mcp` } };
    const command = gateways.Troupe.command(port, stage.write("servers.json", { mcpServers }));
    if (!tls) return command;
    const tokens = stage.writeText("tokens", `${tls.token}\n`);
    return [
      ...command,
      "--token-file",
      tokens,
      "--cert-file",
      tls.certificate,
      "--key-file",
      tls.key,
    ];
  },
};

/** Without a `proxy`, the driver calls the upstream itself, whose CPU time is then reported. */
function through(proxy, { inFlight = 64, bytes = 64, modern, secure }) {
  return async (stage) => {
    const era = modern ? ["--modern"] : [];
    const upstream = await freePort();
    let { pid } = stage.start([program("bench-echo-server"), "--http", upstream, ...era]);
    await untilListening(upstream);
    const tls = secure && { ...makeCertificate(stage), token: randomBytes(32).toString("hex") };
    const port = proxy ? await freePort() : upstream;
    if (proxy) ({ pid } = stage.start(proxy(stage, { port, upstream, tls, bytes })));
    const driver = [program("bench-driver"), "--http", port, "--pid", pid, ...era];
    if (tls) driver.push("--ca-file", tls.certificate, "--token", tls.token);
    return stage.measure([...driver, ...steady(inFlight), "-s", bytes]).then(cpuOf("peer_cpu_us"));
  };
}

const contenders = (load) =>
  Object.fromEntries(Object.entries(proxies).map(([name, proxy]) => [name, through(proxy, load)]));

const withFloor = (load) => ({ floor: through(null, load), ...contenders(load) });

export const proxying = {
  proxy: withFloor({}),
  "proxy-sequential": withFloor({ inFlight: 1 }),
  "proxy-4k": contenders({ bytes: 4 << 10 }),
  "proxy-64k": withFloor({ bytes: 64 << 10 }),
  "proxy-modern": contenders({ modern: true }),
  "proxy-tls": contenders({ secure: true }),
};
