// usage: node files.js BIN
// The Files panel: what is saved, what is refused, and what can be taken back.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, test } from "node:test";

import { button, choose, dialog, launchBrowser, showPanel, visit } from "./support/browser.js";
import { makeRepository, oddNames } from "./support/projects.js";
import { eventually, Sandbox } from "./support/sandbox.js";
import { SocketClient } from "./support/socket_client.js";

const browser = await launchBrowser();
after(() => browser.close());

async function logIn(t) {
  const box = Sandbox.for(t);
  return [box, await SocketClient.logIn(await box.open())];
}

async function edit(client, path, change, encoding = "") {
  const { version, bytes = "" } = await client.ask("files.read", { path, encoding });
  return client.ask("files.save", { path, version, encoding }, change(bytes.toString()));
}

test("a save keeps the encoding, the line ends and the mode", async (t) => {
  const [box, client] = await logIn(t);
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
  const forms = {
    plain: (word) => `café\n${word}`,
    crlf: (word) => `café\r\n${word}\r\n`,
    mixed: (word) => `café\r\n${word}\n\rend`,
    marked: (word) => `\ufeffcafé\r\n${word}\r\n`,
    little: (word) => utf16(`café\r\n${word}\r\n`),
    big: (word) => utf16(`café\n${word}`).swap16(),
    western: (word) => Buffer.from(`café\r\n${word}\r\n`, "latin1"),
  };
  for (const [path, form] of Object.entries(forms)) {
    const file = box.write(path, form("old"), 0o750);
    await edit(
      client,
      path,
      (text) => text.replace("old", "thé"),
      path === "western" ? "Windows-1252" : "",
    );
    assert.deepEqual(fs.readFileSync(file), Buffer.from(form("thé")), path);
    assert.equal(fs.statSync(file).mode & 0o777, 0o750);
  }
  await assert.rejects(
    edit(client, "western", () => "茶", "Windows-1252"),
    /Windows-1252 lacks/,
  );
  box.write("repaired", "a\r\nb\n");
  for (const text of ["a\r\n", "a\r\nc\r\n"]) await edit(client, "repaired", () => text);
  assert.equal(box.read("repaired"), "a\r\nc\r\n");
  box.write("program", "a\0b");
  box.write("huge", Buffer.alloc(6 << 20, "a"));
  for (const [path, kind] of Object.entries({
    western: "undecodable",
    program: "binary",
    huge: "large",
    none: "missing",
  }))
    assert.equal((await client.ask("files.read", { path })).kind, kind);
  await box.run("mkfifo", "pipe");
  await assert.rejects(client.ask("files.read", { path: "pipe" }), { code: "config" });
});

test("no path leaves the project, and nothing is replaced", async (t) => {
  const [box, client] = await logIn(t);
  const secret = box.write("../outside/secret", "kept");
  fs.symlinkSync("../outside", `${box.project}/out`);
  fs.symlinkSync("../outside/new", `${box.project}/dangling`);
  box.write("a", "first");
  box.write("b", "second");
  for (const path of ["../outside/secret", secret, "out/secret", "a/../../outside/secret", "a\0"])
    for (const op of ["read", "download", "save", "create", "delete", "move", "copy"])
      await assert.rejects(
        client.ask(`files.${op}`, { path, to: "taken" }),
        /project/,
        `${op} ${path}`,
      );
  await assert.rejects(client.ask("files.list", { path: "out" }), { code: "denied" });
  await assert.rejects(client.ask("files.save", { path: "dangling" }, "text"), { code: "denied" });
  await assert.rejects(client.ask("files.delete", { path: "" }), /project/);
  for (const op of ["move", "copy"]) {
    await assert.rejects(client.ask(`files.${op}`, { path: "a", to: "out/a" }), { code: "denied" });
    await assert.rejects(client.ask(`files.${op}`, { path: "a", to: "b" }), /exists already/);
  }
  await assert.rejects(client.ask("files.create", { path: "b" }, "third"), /exists already/);
  await assert.rejects(client.ask("files.save", { path: "b", version: "" }, "third"), {
    code: "state_lost",
  });
  await client.ask("files.delete", { path: "out" });
  assert.deepEqual(
    [box.read("a"), box.read("b"), fs.readdirSync(`${box.folder}/outside`)],
    ["first", "second", ["secret"]],
  );
});

test("a viewer sees neither hidden nor ignored files", async (t) => {
  const [box, owner] = await logIn(t);
  for (const path of ["open.txt", ".env", "keys/private.txt", "deep/.config/token"])
    box.write(path, "word");
  box.write(".gitignore", "keys/\n");
  makeRepository(box, {});
  box.write(`${box.home}/.config/git/ignore`, "*.pem\n");
  box.write("mine.pem", "word");
  fs.symlinkSync(".env", `${box.project}/link`);
  const viewer = await owner.invite("Vera", "viewer");
  for (const path of [".env", "mine.pem", "link", "keys/private.txt", "deep/.config/token"])
    for (const op of ["files.read", "files.download"])
      await assert.rejects(viewer.ask(op, { path }), { code: "denied" }, path);
  assert.deepEqual(
    (await viewer.ask("files.list")).entries.map(({ name }) => name),
    ["deep", "link", "open.txt"],
  );
  assert.deepEqual(
    (await viewer.ask("files.search", { query: "word" })).files.map(({ path }) => path),
    ["open.txt"],
  );
});

test("a deletion comes back, and an undo never destroys newer work", async (t) => {
  const [box, client] = await logIn(t);
  box.write("folder/run", "old", 0o700);
  const { undo } = await client.ask("files.delete", { path: "folder" });
  assert(!box.has("folder"));
  box.write("folder/run", "newer");
  await box.troupe("daemon", "restart");
  const again = await SocketClient.logIn(await box.open());
  await assert.rejects(again.ask("trash.undo", { undo }), /has changed since/);
  await again.ask("trash.undo", { undo, isForced: true });
  assert.deepEqual(
    [box.read("folder/run"), fs.statSync(`${box.project}/folder/run`).mode & 0o777],
    ["old", 0o700],
  );
  const [replaced] = await again.ask("trash.list");
  await again.ask("trash.undo", { undo: replaced.id, isForced: true });
  assert.equal(box.read("folder/run"), "newer");
  await assert.rejects(again.ask("trash.undo", { undo: ".." }), /no longer in the trash/);
});

test("a replacement changes what was shown, or nothing", async (t) => {
  const [box, client] = await logIn(t);
  box.write("a", "Tea (hot)\r\nteapot\r\n");
  box.write("b", Buffer.from("\ufeffmore tea\n", "utf16le"));
  box.write("c", Buffer.from("thé tea", "latin1"));
  const search = { query: "tea", isWholeWord: true };
  const replace = (files, how = search, replacement = "$1") =>
    client.ask("files.replace", { ...how, files, replacement });
  const shown = await client.ask("files.search", search);
  assert.deepEqual(shown.files[0].matches, [{ line: 1, before: "", text: "Tea", after: " (hot)" }]);
  assert.equal(shown.skippedCount, 1);
  box.write("b", Buffer.from("\ufeffless tea\n", "utf16le"));
  await assert.rejects(replace(shown.files), { code: "state_lost" });
  assert.equal(box.read("a"), "Tea (hot)\r\nteapot\r\n");
  const { undo } = await replace((await client.ask("files.search", search)).files);
  assert.deepEqual(
    [box.read("a"), box.read("b", "utf16le")],
    ["$1 (hot)\r\nteapot\r\n", "\ufeffless $1\n"],
  );
  await client.ask("trash.undo", { undo });
  const grouped = { query: "\\((\\w+)\\)$", isRegex: true };
  await replace((await client.ask("files.search", grouped)).files, grouped, "is $1");
  assert.equal(box.read("a"), "Tea is hot\r\nteapot\r\n");
  await assert.rejects(client.ask("files.search", { query: "(", isRegex: true }), /parenthesis/);
});

test("a name that is not UTF-8 is listed, edited and moved", async (t) => {
  const [box, client] = await logIn(t);
  const raw = (end) =>
    Buffer.concat([Buffer.from(`${box.project}/`), Buffer.from(`caf\xe9${end}`, "latin1")]);
  fs.writeFileSync(raw(""), "old");
  const [{ name }] = (await client.ask("files.list")).entries;
  await edit(client, name, () => "new");
  await client.ask("files.move", { path: name, to: `${name}2` });
  assert.equal(fs.readFileSync(raw("2"), "utf8"), "new");
});

test("the editor follows the disk, keeps edits, and shows a change that a save would overwrite", async (t) => {
  const box = Sandbox.for(t);
  const page = await visit(t, browser, await box.open());
  const files = await showPanel(page, "Files");
  await files.getByText("This folder is empty").waitFor();
  box.write("notes.txt", "one\r\n");
  await button(files, "notes.txt").click();
  const text = files.getByRole("textbox");
  await text.getByText("one").waitFor();
  box.write("notes.txt", "two\r\n");
  await text.getByText("two").click();
  await page.keyboard.press("End");
  await page.keyboard.type(" mine");
  await files.getByRole("img", { name: "Not saved" }).waitFor();
  await page.reload();
  await text.getByText("two mine").waitFor();
  box.write("notes.txt", "two theirs\r\n");
  await button(files, "Save").click();
  await dialog(page).locator(".removed", { hasText: "two theirs" }).waitFor();
  assert.equal(box.read("notes.txt"), "two theirs\r\n");
  await button(page, "Save mine over it").click();
  await eventually(() => assert.equal(box.read("notes.txt"), "two mine\r\n"));
  await choose(files, "File actions", "Trash");
  await button(dialog(page), "Bring back").click();
  await text.getByText("two theirs").waitFor();
});

test("odd names are opened, saved, duplicated, downloaded, deleted and uploaded", async (t) => {
  const box = Sandbox.for(t);
  for (const name of oddNames) box.write(name, "tea");
  const page = await visit(t, browser, await box.open());
  const files = await showPanel(page, "Files");
  const tree = files.getByRole("group", { name: "Folders and files" });
  for (const name of oddNames) {
    const shown = name.replace("\n", "↵");
    await button(tree, shown).click();
    await files
      .getByRole("textbox", { name: `Text of ${shown}` })
      .getByText("tea")
      .click();
    await page.keyboard.press("End");
    await page.keyboard.type("s");
    await page.keyboard.press("Control+s");
    await eventually(() => assert.equal(box.read(name), "teas"));
    await button(files, "Back to the list").click();
  }
  const use = async (name, item) => {
    await button(tree, name).hover();
    await choose(tree, `Actions for ${name}`, item);
  };
  await use("-rf.txt", "Duplicate");
  await button(dialog(page), "Duplicate").click();
  const downloading = page.waitForEvent("download");
  await use("-rf copy.txt", "Download");
  assert.equal(fs.readFileSync(await (await downloading).path(), "utf8"), "teas");
  await use("line↵break.txt", "Delete");
  await button(tree, "line↵break.txt").waitFor({ state: "detached" });
  await button(page, "Undo").click();
  await button(tree, "line↵break.txt").waitFor();
  const choosing = page.waitForEvent("filechooser");
  await choose(files, "File actions", "Upload");
  await (
    await choosing
  ).setFiles({ name: "图.bin", mimeType: "text/plain", buffer: Buffer.from([10, 0, 255]) });
  await button(tree, "图.bin").click();
  await files.getByText("This is a binary file").waitFor();
  assert.equal(box.read("图.bin", "hex"), "0a00ff");
  await page.keyboard.press("Control+p");
  await page.keyboard.type("чай");
  await dialog(page).getByRole("option", { name: "茶" }).click();
  await files.getByRole("textbox", { name: "Text of 茶 чай.txt" }).waitFor();
});
