// A temporary home and project for the `troupe` program, which is this script's first argument.

import { execFile, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const troupe = process.argv[2];
export const here = (name) => join(import.meta.dirname, name);
export const packaged = (name) => here(`../node_modules/@modelcontextprotocol/${name}/dist/index.js`);

export class Sandbox {
  root = realpathSync(mkdtempSync(join(tmpdir(), "troupe-differential-")));
  project = join(this.root, "project");
  env = {
    HOME: this.root,
    TROUPE_HOME: join(this.root, "home"),
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    LSAN_OPTIONS: `print_suppressions=0:suppressions=${here("../../apps/support/leaks.supp")}`,
  };
  children = [];

  /** Ends with the test, and so do its daemon and its children. */
  constructor(test) {
    mkdirSync(this.project);
    test.after(async () => {
      for (const child of this.children) child.kill();
      await this.run(["daemon", "stop"]);
      rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
    });
  }

  write(name, content) {
    const path = join(this.root, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
    return path;
  }

  configure(mcpServers, more = {}) {
    this.write("home/mcp.json", { mcpServers, ...more });
  }

  start(words) {
    const child = spawn(troupe, words, { env: this.env, cwd: this.project });
    this.children.push(child);
    return child;
  }

  /** Gives `status`, `out` and `err`. */
  run(words, input = "") {
    return new Promise((resolve) => {
      const options = { env: this.env, cwd: this.project, maxBuffer: Infinity };
      const done = (failure, out, err) => resolve({ status: failure?.code ?? 0, out, err });
      const { stdin } = execFile(troupe, words, options, done);
      stdin.on("error", () => {}).end(input);
    });
  }

  async json(words) {
    return JSON.parse((await this.run([...words, "--json"])).out);
  }
}

/** Gives what a stream has said by the time that it has matched. */
export function hears(stream, pattern) {
  let said = "";
  return new Promise((resolve, reject) => {
    stream.on("data", (bytes) => pattern.test((said += bytes)) && resolve(said));
    stream.on("end", () => reject(new Error(`ended without ${pattern}: ${said}`)));
  });
}
