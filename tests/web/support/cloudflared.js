// A stand-in for `cloudflared tunnel --url`, after its source: cmd/cloudflared/tunnel/quick_tunnel.go
// and connection/observer.go. It publishes nothing, and notes how it was started in ~/cloudflared.json.

import fs from "node:fs";

const notes = `${process.env.HOME}/cloudflared.json`;
const runs = fs.existsSync(notes) ? JSON.parse(fs.readFileSync(notes, "utf8")) : [];
runs.push({ pid: process.pid, words: process.argv.slice(2), variables: Object.keys(process.env) });
fs.writeFileSync(notes, JSON.stringify(runs));

const log = (text) => console.error(`${new Date().toISOString()} INF ${text}`);
log(
  "Tunnels without an account are subject to the terms (https://www.cloudflare.com/website-terms/).",
);
log("Requesting new quick Tunnel on trycloudflare.com...");
if (process.env.IS_OFFLINE) {
  console.error(
    'failed to request quick Tunnel: Post "https://api.trycloudflare.com/tunnel": no such host',
  );
  process.exit(1);
}
const lines = [
  "Your quick Tunnel has been created! Visit it at:",
  `https://run-${runs.length}.trycloudflare.com`,
];
log(`+${"-".repeat(64)}+`);
for (const line of lines) log(`|  ${line.padEnd(60)}  |`);
log(`+${"-".repeat(64)}+`);
log("Registered tunnel connection connIndex=0 protocol=quic");
setInterval(() => {}, 60_000);
