// usage: node reference.js BUILD
// The manual and the manual page have the commands and options that `troupe help` has.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, it } from "node:test";

import { readPages, root } from "./runner/markdown.js";

const home = mkdtempSync(path.join(tmpdir(), "troupe-docs-"));
after(() => rmSync(home, { recursive: true }));

function output([program, ...words], input = "") {
  const env = { HOME: home, TROUPE_HOME: home, PATH: "/usr/bin:/bin", LANG: "C.UTF-8" };
  const { status, stdout, stderr, error } = spawnSync(program, words, {
    cwd: home,
    env,
    input,
    encoding: "utf8",
  });
  assert.ifError(error);
  assert.equal(status, 0, stderr);
  return { stdout, stderr };
}

const program = path.resolve(process.argv[2], "bin/troupe");
const troupe = (words, input) => output([program, ...words], input).stdout;
const commandsIn = (help) => help.match(/^Commands\n(.+\n)+/m)[0].match(/(?<=^ {2})[a-z]+/gm);
const optionsIn = (text) => [...new Set(text.match(/(?<![\w-])--[a-z][a-z-]*/g))].sort();
const without = (all, some) => all.filter((name) => !some.includes(name));

const overview = troupe(["help"]);
const globalOptions = optionsIn(overview);
const outside = commandsIn(overview);
const shellOnly = without(commandsIn(troupe(["shell"], "help\n")), outside);
const commands = [...outside, ...shellOnly].map((name) => {
  const help = outside.includes(name) ? troupe(["help", name]) : troupe(["shell"], `help ${name}`);
  return { name, options: without(optionsIn(help.match(/^Usage: .*/)[0]), globalOptions) };
});

/** `entries` are pairs of a command and some text about it. */
function compare(entries) {
  const names = (list) => [...new Set(list)].sort();
  assert.deepEqual(names(entries.map(([name]) => name)), names(commands.map(({ name }) => name)));
  for (const { name, options } of commands) {
    const text = entries.flatMap(([about, said]) => (about === name ? said : [])).join(" ");
    assert.deepEqual([name, without(optionsIn(text), globalOptions)], [name, options]);
  }
}

const pages = readPages();

/** What the first column of each table with that heading has as code. */
function firstColumn(pageName, heading) {
  const { text } = pages.find(({ name }) => name === pageName);
  const tables = text.match(new RegExp(`^\\| ${heading} \\|.*\n(\\|.*\n)+`, "gm"));
  const cells = tables.join("").match(/^\| .*? \| /gm);
  return [...cells.join("").matchAll(/`(.*?)`/g)].map(([, code]) => code);
}

it("the tables of commands have every command with its options, and no other", () => {
  const usages = ["docs/commands.md", "docs/shell.md"].flatMap((it) => firstColumn(it, "Command"));
  compare(usages.map((usage) => [usage.split(" ")[0], usage]));
});

it("the manual has the global options, and no other", () => {
  const listed = firstColumn("docs/commands.md", "Global option");
  assert.deepEqual(optionsIn(listed.join(" ")), globalOptions);
});

const manualPage = `${root}/docs/troupe.1`;
const roff = readFileSync(manualPage, "utf8").replace(/\\f[BIRP]/g, "").replaceAll("\\-", "-");
const section = (title) => roff.split(/^\.SH /m).find((text) => text.startsWith(`${title}\n`));
const tags = (text) => [...text.matchAll(/^\.T[PQ]\n(.*)/gm)].map(([, tag]) => tag);

it("the manual page has every command with its options, and no other", () => {
  compare(tags(section("COMMANDS")).map((usage) => [usage.split(" ")[0], usage]));
});

it("the manual page has the global options, and no other", () => {
  assert.deepEqual(optionsIn(tags(section("OPTIONS")).join(" ")), globalOptions);
});

it("the manual page is of this version", () => {
  const [version] = troupe(["--version"]).match(/\d+\.\d+/);
  assert.equal(roff.match(/^\.TH .* "Troupe (.*?)"/)[1], version);
});

it("man has no complaint", () => {
  const { stdout, stderr } = output(["man", "--warnings=w", "--local-file", manualPage]);
  assert.equal(stderr, "");
  assert.match(stdout, /^SYNOPSIS$/m);
});
