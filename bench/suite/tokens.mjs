// What a JWT costs a call, beside a static token at the same gateway.

import { generateKeyPairSync, randomBytes, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

import { program } from "../harness/temporary_home.mjs";
import { cpuOf, steady } from "./load.mjs";
import { freePort } from "./stage.mjs";

const keys = generateKeyPairSync("rsa", { modulusLength: 2048 });
const encoded = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

/** About 900 bytes, as an identity provider's are. */
function makeJwt(iss, aud) {
  const iat = Math.floor(Date.now() / 1000);
  const groups = ["staff", randomUUID(), randomUUID(), randomUUID()];
  const claims = {
    iss,
    aud,
    iat,
    exp: iat + 600,
    sub: randomUUID(),
    jti: randomUUID(),
    email: "a@example.com",
    groups,
  };
  const text = `${encoded({ alg: "RS256", typ: "at+jwt" })}.${encoded(claims)}`;
  return `${text}.${sign("sha256", Buffer.from(text), keys.privateKey).toString("base64url")}`;
}

function withToken(isJwt, inFlight) {
  return async (stage) => {
    const provider = createServer((_, response) =>
      response.end(
        JSON.stringify({
          issuer,
          jwks_uri: `${issuer}/keys`,
          keys: [keys.publicKey.export({ format: "jwk" })],
        }),
      ),
    );
    await once(provider.listen(0, "127.0.0.1"), "listening");
    const issuer = `http://127.0.0.1:${provider.address().port}`;
    const port = await freePort();
    const audience = `http://127.0.0.1:${port}/mcp`;
    const secret = randomBytes(32).toString("base64url");
    const tokenFile = stage.writeText("tokens", `${secret}\n`);
    const file = stage.write("servers.json", {
      mcpServers: { s0: { command: program("bench-echo-server") } },
      gateway: { oidc: { issuer, audience, groups: { staff: { allow: ["*"] } } } },
    });
    const serve = ["serve", "--http", `127.0.0.1:${port}`, "--token-file", tokenFile];
    const { pid } = stage.start([program("troupe"), "--config", file, ...serve]);
    const run = await stage.measure([
      ...[program("bench-driver"), "--http", port, "--pid", pid, ...steady(inFlight)],
      ...["--token", isJwt ? makeJwt(issuer, audience) : secret],
    ]);
    provider.close();
    return cpuOf("peer_cpu_us")(run);
  };
}

export const tokens = {
  tokens: {
    "static, 1": withToken(false, 1),
    "JWT, 1": withToken(true, 1),
    "static, 64": withToken(false, 64),
    "JWT, 64": withToken(true, 64),
  },
};
