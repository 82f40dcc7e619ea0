// A self-signed certificate for 127.0.0.1.

import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** Gives the paths of the two files. */
export function makeCertificate(stage) {
  const [certificate, key] = ["certificate.pem", "key.pem"].map((name) => join(stage.home, name));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench";
  const extras = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key];
  execFileSync("openssl", [...request.split(" "), ...extras], { stdio: "ignore" });
  return { certificate, key };
}
