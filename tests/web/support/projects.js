// What the tests of the panels set up.

import { execFileSync } from "node:child_process";
import fs from "node:fs";

import { root } from "./sandbox.js";

export const oddNames = [
  "two words.txt",
  "line\nbreak.txt",
  "-rf.txt",
  "茶 чай.txt",
  "*.txt",
  ":(top)a.txt",
];

/** Makes the project a repository, with one commit of these files. Gives a function that runs Git. */
export function makeRepository(box, files) {
  box.write(
    `${box.home}/.gitconfig`,
    "[user]\nname = Grace\nemail = grace@example.com\n[init]\ndefaultBranch = main\n",
  );
  for (const [name, content] of Object.entries(files)) box.write(name, content);
  const git = (...words) =>
    execFileSync("git", words, {
      cwd: box.project,
      env: box.environment,
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: 1 << 28,
    });
  git("init");
  git("add", "--all");
  git("commit", "--allow-empty", "-m", "Begin");
  return git;
}

export const trustFolder = (box) => box.troupe("trust", "--folder", "--yes");

export const numberedLines = (count) =>
  Array.from({ length: count }, (_, at) => `line ${at + 1}\n`).join("");

/** Puts the stand-in on the `PATH`. Gives a function that lists its runs. */
export function addCloudflared(box) {
  box.write(
    `${box.bin}/cloudflared`,
    `#!/bin/sh\nexec node '${root}/tests/web/support/cloudflared.js' "$@"\n`,
    0o700,
  );
  return () => JSON.parse(fs.readFileSync(`${box.home}/cloudflared.json`, "utf8"));
}

/** A web server for the project's `index.html`, to be run in a terminal. */
export const pageServer = `require("http")
  .createServer(({ url }, response) => {
    const name = url === "/" ? "index.html" : url.slice(1);
    response.setHeader("content-type", "text/" + name.split(".").at(-1).replace("js", "javascript"));
    require("fs").readFile(name, (_, bytes) => response.end(bytes));
  })
  .listen(0, "127.0.0.1", () => console.log("serving"));
`;
