// usage: node links.js
// Whatever the manual points to or quotes is there.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import { it } from "node:test";

import { readPages, root } from "./runner/markdown.js";

const pages = readPages();
const exists = (name) => existsSync(path.join(root, name));

/** The first group of each match outside the fenced blocks. */
function findAll(pattern) {
  const found = pages.flatMap((page) =>
    page.prose.flatMap(({ where, line }) =>
      [...line.matchAll(pattern)].map(([, text]) => ({ page, where, text })),
    ),
  );
  assert.notEqual(found.length, 0);
  return found;
}

const places = (found) => found.map(({ where, text }) => `${where}: ${text}`);

// `[](` and `[&](` begin a lambda.
const links = findAll(/(?<!\[&?)\]\((?!https?:)([^)]*)\)/g).map((link) => {
  const [file, anchor] = link.text.split("#");
  const from = link.page.name;
  return { ...link, anchor, target: file ? path.join(path.dirname(from), file) : from };
});

it("each link leads to a file", () => {
  assert.deepEqual(places(links.filter(({ target }) => !exists(target))), []);
});

it("each anchor is a heading", () => {
  const isHeading = ({ target, anchor }) =>
    pages.find(({ name }) => name === target)?.anchors.has(anchor);
  assert.deepEqual(places(links.filter((link) => link.anchor && !isHeading(link))), []);
});

it("each path of the checkout that is named exists", () => {
  const named = findAll(/`((?:\.ci|apps|bench|cmake|docs|include|scripts|tests)\/[\w./-]*)[ `]/g);
  assert.deepEqual(places(named.filter(({ text }) => !exists(text))), []);
});

it("the README's figures are those of the pages that measure them", () => {
  const textOf = (wanted) => pages.find(({ name }) => name === wanted).text;
  const figuresIn = (text) => text.match(/\d+([.,]\d+)*/g);
  const measured = figuresIn(textOf("docs/performance.md") + textOf("docs/reliability.md"));
  const quoted = figuresIn(textOf("README.md").split("## Measured")[1].split("\n## ")[0]);
  assert.deepEqual(
    quoted.filter((figure) => !measured.includes(figure)),
    [],
  );
});

it("the README leads to every page", () => {
  const listed = links.filter(({ page }) => page.name === "README.md").map(({ target }) => target);
  const names = pages.map(({ name }) => name);
  assert.deepEqual(
    names.filter((name) => !listed.includes(name)),
    ["README.md"],
  );
});
