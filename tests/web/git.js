// usage: node git.js BIN
// What the Git panel's operations do to a repository.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { makeRepository, numberedLines, oddNames, trustFolder } from "./support/projects.js";
import { Sandbox } from "./support/sandbox.js";
import { SocketClient } from "./support/socket_client.js";

async function inRepository(t, files) {
  const box = Sandbox.for(t);
  const git = makeRepository(box, files);
  return { box, git, client: await SocketClient.logIn(await box.open()) };
}

const changesIn = async (client) =>
  Object.fromEntries(
    (await client.ask("git.status")).files.map(({ path, staged, unstaged }) => [
      path,
      `${staged}/${unstaged}`,
    ]),
  );

test("each odd name is shown, staged, unstaged and discarded alone", async (t) => {
  const { box, client } = await inRepository(
    t,
    Object.fromEntries(oddNames.map((name) => [name, "old\n"])),
  );
  for (const name of oddNames) box.write(name, "new\n");
  const before = await changesIn(client);
  assert.deepEqual(Object.keys(before).sort(), oddNames.toSorted());
  for (const path of oddNames) {
    const { hunks } = await client.ask("git.diff", { path });
    assert.deepEqual(
      hunks.map(({ text }) => text),
      ["@@ -1 +1 @@\n-old\n+new\n"],
    );
    for (const op of ["git.stage", "git.applyHunk"]) {
      await client.ask(op, { paths: [path], path, hunk: hunks[0].id });
      assert.deepEqual(await changesIn(client), { ...before, [path]: "modified/" });
      await client.ask("git.unstage", { paths: [path] });
    }
    const { undo } = await client.ask("git.discard", { paths: [path] });
    assert.deepEqual(
      oddNames.filter((name) => box.read(name) === "old\n"),
      [path],
    );
    await client.ask("trash.undo", { undo });
    assert.equal((await client.ask("git.diff", { path, commit: "HEAD" })).hunks.length, 1);
  }
  box.write("-", "dash\n");
  assert.match(
    (await client.ask("git.diff", { path: "-", isUntracked: true })).hunks[0].text,
    /\+dash/,
  );
  await client.ask("git.stage", { paths: [] });
  assert.deepEqual(await changesIn(client), { ...before, "-": "/untracked" });
});

test("a hunk lands in its own place among like lines, and only if it is unchanged", async (t) => {
  const block = "a\r\nb\r\nc\r\nvalue\r\nd\r\ne\r\nf\r\n";
  const gap = numberedLines(10);
  const { box, git, client } = await inRepository(t, { f: gap + block + gap + block + gap });
  const changed = gap + block.replace("value", "changed") + gap + block + gap;
  const added = "new\n".repeat(17);
  box.write("f", added + changed);
  const { hunks } = await client.ask("git.diff", { path: "f" });
  await client.ask("git.applyHunk", { path: "f", hunk: hunks[1].id });
  assert.equal(git("show", ":f"), changed);
  await assert.rejects(client.ask("git.applyHunk", { path: "f", hunk: hunks[1].id }), {
    code: "state_lost",
  });
  const { undo } = await client.ask("git.applyHunk", {
    path: "f",
    hunk: hunks[0].id,
    discards: true,
  });
  assert.equal(box.read("f"), changed);
  await client.ask("trash.undo", { undo });
  const [staged] = (await client.ask("git.diff", { path: "f", isStaged: true })).hunks;
  await client.ask("git.applyHunk", { path: "f", isStaged: true, hunk: staged.id });
  assert.deepEqual([await changesIn(client), box.read("f")], [{ f: "/modified" }, added + changed]);
});

test("discarding can be undone, and removes nothing that stands in a file's way", async (t) => {
  const { box, client } = await inRepository(t, { gone: "gone", "folder/inner": "inner" });
  fs.rmSync(`${box.project}/gone`);
  box.write("new", "new");
  const { undo } = await client.ask("git.discard", { paths: ["gone", "new"] });
  assert.deepEqual(await changesIn(client), {});
  await client.ask("trash.undo", { undo });
  assert.deepEqual(await changesIn(client), { gone: "/deleted", new: "/untracked" });
  fs.rmSync(`${box.project}/folder`, { recursive: true });
  box.write("folder", "work");
  await assert.rejects(client.ask("git.discard", { paths: ["folder/inner"] }), /in its way/);
  assert.equal(box.read("folder"), "work");
});

test("an untrusted folder's configuration, hooks and local remote run nothing", async (t) => {
  const { box, git, client } = await inRepository(t, {
    f: "old",
    ".gitattributes": "f filter=x diff=x\n",
  });
  const script = box.write(
    `${box.folder}/script`,
    `#!/bin/sh\ntouch ${box.folder}/ran\necho refused by the hook\nexit 1\n`,
    0o700,
  );
  box.write("f", "new");
  for (const key of [
    "core.fsmonitor",
    "filter.x.clean",
    "diff.x.textconv",
    "core.sshCommand",
    "include.path",
  ]) {
    git("config", key, key === "include.path" ? "other" : script);
    for (const op of ["git.status", "git.diff", "git.stage", "git.fetch"])
      await assert.rejects(client.ask(op, { path: "f", paths: ["f"] }), { code: "untrusted" }, key);
    git("config", "--unset", key);
  }
  git("init", "--bare", "../remote");
  git("remote", "add", "origin", "../remote");
  fs.copyFileSync(script, `${box.folder}/remote/hooks/pre-receive`);
  await assert.rejects(client.ask("git.push"), { code: "untrusted" });
  await client.ask("git.stage", { paths: ["f"] });
  for (const hook of ["pre-commit", "post-index-change"])
    fs.copyFileSync(script, `${box.project}/.git/hooks/${hook}`);
  fs.utimesSync(`${box.project}/f`, 1, 1);
  await client.ask("git.diff", { path: "f" });
  await assert.rejects(client.ask("git.commit", { message: "Try" }), /it has the hook/);
  assert(!box.has("../ran"));
  await trustFolder(box);
  await assert.rejects(client.ask("git.commit", { message: "Try" }), /refused by the hook/);
});

test("commits, branches, tags, stashes, remotes and worktrees", async (t) => {
  const { box, git, client } = await inRepository(t, { f: "one\n", ".gitignore": ".env\n" });
  await trustFolder(box);
  git("init", "--bare", "../remote");
  git("remote", "add", "origin", "../remote");
  box.write("f", "two\n");
  await client.ask("git.stage", { paths: ["f"] });
  await client.ask("git.commit", { message: "Typo" });
  const message = "# $(touch x) 茶\n\n--amend";
  await client.ask("git.commit", { message, amends: true });
  assert.deepEqual(await client.ask("git.show", { commit: "HEAD" }), {
    message,
    files: [{ path: "f", change: "modified" }],
  });
  assert.deepEqual(
    (await client.ask("git.log", { count: 9 })).map(({ subject }) => subject),
    ["# $(touch x) 茶", "Begin"],
  );
  await client.ask("git.createTag", { name: "v1", target: "HEAD" });
  await client.ask("git.push");
  await client.ask("git.push", { name: "v1" });
  assert.equal(git("-C", "../remote", "rev-parse", "main", "v1"), git("rev-parse", "HEAD", "HEAD"));
  git("reset", "--hard", "HEAD~");
  await client.ask("git.fetch");
  assert.equal((await client.ask("git.status")).behind, 1);
  await client.ask("git.pull");
  assert.equal(box.read("f"), "two\n");

  box.write("new", "work");
  await client.ask("git.stash");
  const [{ id: name, subject }] = (await client.ask("git.refs")).stashes;
  await client.ask("git.dropStash", { name });
  await client.ask("git.storeStash", { name, message: subject });
  await client.ask("git.popStash", { name });
  assert.equal(box.read("new"), "work");

  await assert.rejects(client.ask("git.switch", { name: "--orphan" }), /not a name/);
  await client.ask("git.createBranch", { name: "side" });
  git("commit", "--allow-empty", "-m", "Only here");
  await client.ask("git.switch", { name: "main" });
  await assert.rejects(client.ask("git.deleteBranch", { name: "side" }), /not fully merged/);

  const { path } = await client.ask("git.addWorktree", { name: "try/it" });
  assert.equal((await client.ask("git.status", { project: path })).branch, "try/it");
  box.write(`${path}/.env`, "secret");
  box.write(`${path}/draft`, "work");
  await assert.rejects(client.ask("git.removeWorktree", { path }), /untracked files/);
  assert.equal(box.read(`${path}/.env`), "secret");
  fs.rmSync(`${path}/draft`);
  const { undo } = await client.ask("git.removeWorktree", { path });
  assert(!box.has(path));
  await client.ask("trash.undo", { undo });
  assert.equal(box.read(`${path}/.env`), "secret");
});

test("a viewer sees no hidden file's diff, and nothing above the project", async (t) => {
  const box = Sandbox.for(t);
  const paths = ["above", "app/open", "app/deep/.env"];
  makeRepository(box, Object.fromEntries(paths.map((path) => [path, "old\n"])));
  for (const path of paths) box.write(path, "new\n");
  box.project += "/app";
  const viewer = await (await SocketClient.logIn(await box.open())).invite("Vera", "viewer");
  assert.deepEqual(await changesIn(viewer), { "app/open": "/modified" });
  assert.deepEqual(
    (await viewer.ask("git.show", { commit: "HEAD" })).files.map(({ path }) => path),
    ["app/open"],
  );
  for (const source of [{}, { commit: "HEAD" }, { isUntracked: true }]) {
    for (const path of ["above", "app/deep/.env"])
      await assert.rejects(viewer.ask("git.diff", { path, ...source }), /project|viewer/);
    assert.deepEqual((await viewer.ask("git.diff", { path: "app/deep", ...source })).hunks, []);
  }
  await assert.rejects(
    viewer.ask("git.diff", { path: "app/open", commit: "HEAD:above" }),
    /not a name/,
  );
});

test("ignored files and private modes outlast a merge, a stash and a discard", async (t) => {
  const { box, git, client } = await inRepository(t, {
    ".gitignore": "*.env\n",
    data: "file",
    key: "old\n",
  });
  git("switch", "--create", "other");
  box.write("a.env", "theirs");
  git("add", "--force", "a.env");
  git("commit", "-m", "Track it");
  git("switch", "main");
  git("commit", "--allow-empty", "-m", "Diverge");
  box.write("a.env", "mine");
  await assert.rejects(client.ask("git.merge", { name: "other" }), /would overwrite "a.env"/);
  fs.rmSync(`${box.project}/data`);
  box.write("data/b.env", "mine");
  await assert.rejects(client.ask("git.stash"), /in its way/);
  assert.equal(box.read("a.env") + box.read("data/b.env"), "minemine");
  for (const op of ["git.discard", "git.applyHunk"]) {
    fs.chmodSync(box.write("key", "new\n"), 0o600);
    const [{ id: hunk }] = (await client.ask("git.diff", { path: "key" })).hunks;
    await client.ask(op, { paths: ["key"], path: "key", hunk, discards: true });
    assert.deepEqual(
      [box.read("key"), fs.statSync(`${box.project}/key`).mode & 0o777],
      ["old\n", 0o600],
    );
  }
});

test("an untrusted folder's rebase is not continued, and its worktrees are not entered", async (t) => {
  const { box, client } = await inRepository(t, { f: "old" });
  await assert.rejects(client.ask("git.removeWorktree", { path: box.home }), { code: "untrusted" });
  box.write(".git/rebase-merge/git-rebase-todo", "exec touch ran\n");
  await assert.rejects(client.ask("git.finish"), { code: "untrusted" });
});
