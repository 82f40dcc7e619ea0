// usage: node samples.js BUILD [PAGE...]
// Runs every fenced block of the manual, or of the pages given, as README.md here describes.

import assert from "node:assert/strict";
import { after, describe, it } from "node:test";

import { notRun } from "./not_run.js";
import { readPages } from "./runner/markdown.js";
import { prepareReadings } from "./runner/reader.js";
import { Workshop } from "./runner/workshop.js";

const [build, ...wanted] = process.argv.slice(2);
const pages = readPages();

for (const { page, begins } of notRun) {
  const { blocks } = pages.find(({ name }) => name === page);
  const listed = blocks.filter(({ text }) => text.startsWith(begins));
  assert.equal(listed.length, 1, `not_run.js must name one block of ${page} with: ${begins}`);
  blocks.splice(blocks.indexOf(listed[0]), 1);
}

const chosen = pages.filter(
  ({ name, blocks }) => blocks.length > 0 && (wanted.length === 0 || wanted.includes(name)),
);
assert.notEqual(chosen.length, 0, "there is no such page with samples");

const workshop = new Workshop(build);
after(() => workshop.close());
await workshop.startMocks();
const readings = await prepareReadings(workshop, chosen);

describe("the samples work", { concurrency: 3 }, () => {
  for (const { name, follow } of readings) it(name, follow);
});
