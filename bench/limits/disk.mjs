// A full disk: the home is a small tmpfs, so this needs a mount namespace.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { pause, until } from "../harness/temporary_home.mjs";
import { bearer, Chats } from "./chats.mjs";
import { LineClient } from "./line_client.mjs";
import { KiB, mock } from "./trial.mjs";

const noSpace = /No space left|disk is full/i;
const pageBytes = 4096;

class Disk {
  constructor({ home }) {
    this.folder = home;
    this.ballast = join(home, "ballast");
  }

  static under(trial) {
    execFileSync("mount", ["-t", "tmpfs", "-o", "size=4m,mode=700", "tmpfs", trial.home]);
    trial.atClose(() => execFileSync("umount", ["--lazy", trial.home]));
    return new Disk(trial);
  }

  fill(sparePages = 0) {
    this.clear();
    const { bavail } = statfsSync(this.folder);
    writeFileSync(this.ballast, Buffer.alloc((bavail - sparePages) * pageBytes));
  }

  clear() {
    rmSync(this.ballast, { force: true });
  }

  /// Files that a write has left unfinished.
  litter() {
    return readdirSync(this.folder, { recursive: true }).filter((name) => /troupe-edit/.test(name));
  }
}

/// Runs a command with ever more room, until it succeeds. Each failure must say why and leave
/// `file` as it was.
async function squeeze(trial, disk, file, args) {
  const before = readFileSync(file, "utf8");
  disk.fill();
  await trial.refuses(args.join(" "), noSpace, () => trial.run(...args));
  for (let pages = 0; ; ++pages) {
    disk.fill(pages);
    const failure = await trial.run(...args).then(
      () => null,
      (error) => error,
    );
    assert.deepEqual(disk.litter(), []);
    if (!failure) break;
    assert.match(failure.message, noSpace);
    assert.equal(readFileSync(file, "utf8"), before, `changed, with ${pages} pages free`);
  }
  disk.clear();
  return readFileSync(file, "utf8");
}

export default {
  async "full disk: editing the configuration"(trial) {
    const disk = Disk.under(trial);
    const file = trial.configure({ m: { ...mock(), env: { PADDING: "x".repeat(9 * KiB) } } });
    const after = async (...args) => JSON.parse(await squeeze(trial, disk, file, args)).mcpServers;
    assert.equal((await after("add", "new", "--", "true")).new.command, "true");
    assert.equal((await after("disable", "new")).new.enabled, false);
    assert.deepEqual(Object.keys(await after("remove", "new")), ["m"]);
  },

  async "full disk: adopt and its undoing"(trial) {
    const disk = Disk.under(trial);
    const original = JSON.stringify({ mcpServers: { m: mock() } }).padEnd(9 * KiB);
    const file = trial.write("home/.cursor/mcp.json", original);
    assert.match(await squeeze(trial, disk, file, ["adopt", "--yes"]), /"attach"/);
    assert.equal(await squeeze(trial, disk, file, ["adopt", "--undo", "--yes"]), original);
  },

  async "full disk: the store"(trial) {
    const disk = Disk.under(trial);
    trial.configure({ m: mock() });
    trial.write(".mcp.json", JSON.stringify({ mcpServers: { first: mock() } }));
    const ping = (server) => () => trial.run("call", server, "ping");
    disk.fill();
    await trial.works("a call, with no store yet", "pong\n", ping("m"));
    await trial.refuses("trust", noSpace, () => trial.run("trust", "--yes"));
    // The store is begun and cut off at every stage.
    for (let pages = 1; pages <= 32; pages += 3) {
      disk.fill(pages);
      assert.equal(await ping("m")(), "pong\n");
    }
    disk.clear();
    await trial.run("trust", "--yes");
    trial.write(".mcp.json", JSON.stringify({ mcpServers: { first: mock(), second: mock() } }));
    disk.fill();
    await trial.works("a call, with a store", "pong\n", ping("m"));
    await trial.works("a call to a trusted server", "pong\n", ping("first"));
    await trial.refuses("more trust", noSpace, () => trial.run("trust", "--yes"));
    disk.clear();
    await trial.works("the earlier trust, with room again", "pong\n", ping("first"));
    await trial.refuses("the trust that failed", /trust/, ping("second"));
  },

  async "full disk: the audit log"(trial) {
    const disk = Disk.under(trial);
    trial.configure({ m: mock() });
    const log = join(trial.home, "audit.log");
    const client = trial.client(await trial.serve("--audit-log", log));
    const calls = async (count) => {
      for (let made = 0; made < count; ++made) assert.equal(await client.text("m__ping"), "pong");
      // Lines are written a moment after their calls.
      await pause(500);
      return count;
    };
    await calls(1);
    disk.fill();
    await trial.works("200 calls", 200, () => calls(200));
    disk.clear();
    await calls(1);
    await trial.works("each call has a whole line or is counted as lost", 202, () => {
      const lines = readFileSync(log, "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
      assert(lines.some((line) => line.lostLines));
      return lines.reduce((sum, line) => sum + (line.lostLines ?? 1), 0);
    });
  },

  async "full disk: the daemon"(trial) {
    const disk = Disk.under(trial);
    trial.configure({ m: mock() });
    disk.fill();
    await trial.daemon();
    const client = await new LineClient(trial, ["attach"]).initialize();
    await trial.works("200 calls", true, async () => {
      for (let made = 0; made < 200; ++made) assert.equal(await client.text("m__ping"), "pong");
      return true;
    });
    disk.clear();
    await client.text("m__length", { text: "" });
    const log = () => readFileSync(join(trial.home, "daemon.log"), "utf8");
    await trial.works("the log goes on with room again", true, () =>
      until("the log", () => /^[\d :.-]+ info: call .*"length"/m.test(log())),
    );
  },

  async "full disk: a chat"(trial) {
    const disk = Disk.under(trial);
    const chats = await Chats.serve(trial);
    const id = await chats.start();
    const heard = await chats.watch(id);
    await chats.turn(id, "1000");
    disk.fill(32);
    await trial.refuses("an answer with no room", noSpace, () => chats.turn(id, "1000000"));
    await trial.works("a call", "pong", () => trial.client(trial.gateway, bearer).text("m__ping"));
    disk.clear();
    await trial.works("a turn, with room again", "done", () => chats.turn(id, "1000"));
    await trial.works("all that was heard is stored, and each turn has ended", true, async () => {
      const stored = await chats.watch(id);
      await until("three results", () => stored().split('"type":"result"').length === 4);
      const events = heard().match(/^data: \{"type".*/gm);
      return events.length >= 3 && events.every((event) => stored().includes(event));
    });
  },
};
