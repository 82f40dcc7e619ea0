// usage: node runner_test.js BUILD
// A wrong sample of each kind fails, and says where and why.

import assert from "node:assert/strict";
import { after, describe, it } from "node:test";

import { parsePage } from "./runner/markdown.js";
import { prepareReadings } from "./runner/reader.js";
import { matches } from "./runner/transcript.js";
import { Workshop } from "./runner/workshop.js";

const wrongSamples = [
  ["sh", "true\nfalse | cat\ntrue", /status 1/],
  ["sh", "troupe list --no-such-option", /status 2/],
  ["sh", "echo 'open", /no whole command/],
  ["sh", "exit", /ended the shell/],
  ["sh", "troupe serve --http nowhere", /status 1/],
  ["sh", "echo https://unmapped.invalid/", /has no mock/],
  ["console", "$ echo one\ntwo", /but printed:\none/],
  ["console", "$ echo unshown", /but printed:\nunshown/],
  ["console", "$ echo one; false\none", /status 1/],
  ["json", '{"mcpServers": {"a": {"command": "a", "arg": []}}}', /unknown field/],
  ["json", '{"mcpServers": {"a": {"command": 1}}}', /"error"/],
  ["jsonc", '{"mcpServers": ', /status 2/],
  ["toml", "[no_servers]", /but printed/],
  ["haproxy", "no such section", /status 1/],
  ["cmake", "target_link_libraries(other_host PRIVATE m)", /other_host/],
  ["python", "pass", /no way to run "python"/],
  ["", "anything", /no way to run ""/],
];

const workshop = new Workshop(process.argv[2]);
after(() => workshop.close());
const pages = wrongSamples.map(([language, text]) =>
  parsePage("wrong.md", ["# Wrong", "```" + language, text, "```"].join("\n")),
);
const readings = await prepareReadings(workshop, pages);

describe("a wrong sample fails", { concurrency: 3 }, () => {
  for (const [index, [language, text, why]] of wrongSamples.entries()) {
    it(`${language}: ${JSON.stringify(text)}`, () =>
      assert.rejects(readings[index].follow, ({ message }) => {
        assert.match(message, /^wrong\.md:2: /);
        assert.match(message, why);
        return true;
      }));
  }
});

it("only times, ids, spacing and what is left out may differ", () => {
  assert(matches(["a   in 12 ms", "...", "z ... end"], "a in 1.5 s\nb\nc\nz and the end\n"));
  assert(!matches(["14 tools"], "15 tools\n"));
  assert(!matches(["a", "..."], "b\na\n"));
  assert(!matches(["a...z"], "a\nz\n"));
  assert(!matches(["  nested"], "nested\n"));
});
