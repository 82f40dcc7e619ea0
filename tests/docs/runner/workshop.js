// What all pages share: a temporary folder, the programs on their PATH, and the mocks.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

import { root } from "./markdown.js";

const packages = `${root}/tests/interop/node_modules`;

/** Runs a program to its end. If it fails, the error holds all that it printed. */
export async function execute([program, ...words], options = {}) {
  try {
    return (await promisify(execFile)(program, words, options)).stdout;
  } catch (failure) {
    throw new Error(failure.message + (failure.stdout ?? ""), { cause: failure });
  }
}

export class Workshop {
  folder = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "troupe-docs-")));
  #mocks = [];

  constructor(build) {
    this.build = path.resolve(build);
    this.troupe = fs.realpathSync(`${this.build}/bin/troupe`);
    const programs = {
      troupe: this.troupe,
      node: process.execPath,
      // The engines' own launchers need install scripts, so these are the programs themselves.
      claude: `${packages}/@anthropic-ai/claude-code-linux-${process.arch}/claude`,
      opencode: `${packages}/opencode-linux-${process.arch}/bin/opencode`,
    };
    const bin = this.newFolder("bin");
    for (const [name, file] of Object.entries(programs)) fs.symlinkSync(file, `${bin}/${name}`);
    this.path = `${bin}:${root}/tests/docs/fixtures/bin:/usr/bin:/bin:/usr/sbin`;
  }

  newFolder(name) {
    return fs.mkdtempSync(path.join(this.folder, `${name}-`));
  }

  async startMocks() {
    [this.modelUrl, this.trackerUrl] = await Promise.all(
      ["engines/mock_model.js", "docs/fixtures/tracker.js"].map((it) => this.#startMock(it)),
    );
  }

  /** A mock prints its port, and ends with its input. */
  async #startMock(script) {
    const mock = spawn(process.execPath, [`${root}/tests/${script}`], {
      env: {},
      stdio: ["pipe", "pipe", "inherit"],
    });
    this.#mocks.push({ mock, ended: once(mock, "exit") });
    for await (const port of createInterface(mock.stdout)) return `http://127.0.0.1:${port}`;
    throw new Error(`tests/${script} did not start`);
  }

  async close() {
    for (const { mock } of this.#mocks) mock.stdin.end();
    await Promise.all(this.#mocks.map(({ ended }) => ended));
    fs.rmSync(this.folder, { recursive: true, maxRetries: 3 });
  }
}
