// usage: node run.mjs DRIVER GROUP
// Runs one group of the official client scenarios. A scenario passes only with a successful check
// and with no failure or warning, since the runner also gives a tick to a client that does nothing.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const [driver, group] = process.argv.slice(2);
const runner = join(import.meta.dirname, "../../interop/node_modules/.bin/conformance");
const output = mkdtempSync(join(tmpdir(), "troupe-conformance-"));
process.on("exit", () => rmSync(output, { recursive: true }));

function conformance(...words) {
  const loopback = join(import.meta.dirname, "loopback.mjs");
  const ran = spawnSync(process.execPath, ["--import", loopback, runner, ...words], {
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (ran.status !== 0) console.log(ran.stdout, ran.stderr);
  return ran;
}

function runClient(...selection) {
  const common = ["--command", driver, "--timeout", "120000", "-o", output];
  const ran = conformance("client", ...common, ...selection);
  if (ran.status !== 0) process.exitCode = 1;
}

function scored(revision, count) {
  const listing = conformance("list", "--requirements", revision).stdout;
  const section = listing.split("Client scenarios")[1].split("\n\n")[0];
  const names = [...section.matchAll(/^ {2}- (\S+)/gm)].map((match) => match[1]);
  if (names.length !== count) throw new Error(`${names.length} scenarios instead of ${count}`);
  return names;
}

function oneByOne(names, ...more) {
  for (const name of names) runClient("--scenario", name, ...more);
  return names;
}

// Each runs its scenarios and gives the names of those that must pass.
const groups = {
  "2025-11-25"() {
    runClient("--requirements", group);
    // Beside the others it can be late. It counts in its own group.
    if (faultsOf("sse-retry").length > 0) process.exitCode = 0;
    return scored(group, 18).filter((name) => name !== "sse-retry");
  },
  "2026-07-28"() {
    runClient("--requirements", group);
    return [
      ...scored(group, 32),
      "auth/client-credentials-basic",
      "auth/client-credentials-jwt",
      "auth/dpop",
      "auth/dpop-nonce",
      "auth/enterprise-managed-authorization",
      "auth/wif-jwt-bearer",
      "json-schema-2020-12-preservation",
    ];
  },
  "sse-retry": () => oneByOne(["sse-retry"], "--spec-version", "2025-11-25"),
  "2025-03-26": () =>
    oneByOne(["auth/2025-03-26-oauth-metadata-backcompat", "auth/2025-03-26-oauth-endpoint-fallback"]),
};

function faultsOf(name) {
  const isOwn = (file) => file.replace(/-\d{4}-\d\d-\d\dT[^/]*/, "") === `${name}/checks.json`;
  const file = readdirSync(output, { recursive: true }).find(isOwn);
  if (!file) return ["it did not run"];
  const checks = JSON.parse(readFileSync(join(output, file), "utf8"));
  const faults = checks
    .filter((check) => check.status === "FAILURE" || check.status === "WARNING")
    .map((check) => `${check.id}: ${check.errorMessage ?? check.description}`);
  if (!checks.some((check) => check.status === "SUCCESS")) faults.push("no check succeeded");
  // The runner accepts any end from a client that is meant to give up, even a crash.
  const said = readFileSync(join(output, dirname(file), "stderr.txt"), "utf8");
  if (faults.length > 0 || !/^(gave up: .*\n)?$/.test(said)) faults.push(`the client said: ${said}`);
  return faults;
}

const required = groups[group]();
let passed = 0;
for (const name of required) {
  const faults = faultsOf(name);
  console.log(faults.length === 0 ? "ok    " : "FAILED", name);
  for (const fault of faults) console.log("        ", fault);
  if (faults.length === 0) ++passed;
}
console.log(`${passed} of ${required.length} passed`);
if (passed !== required.length) process.exitCode = 1;
