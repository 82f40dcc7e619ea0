// usage: main.mjs BIN ROUNDS
// Prints the figures of the browser workspace, and fails if one misses its target.

import { launchBrowser } from "../../tests/web/support/browser.js";
import { Sandbox } from "../../tests/web/support/sandbox.js";
import { median, spread, table } from "../suite/report.mjs";
import { contenders } from "./contenders.mjs";
import { measureChat } from "./long_chat.mjs";
import { loads, makeProject, measureCalls, measureOpening } from "./panels.mjs";
import { measureStart } from "./start.mjs";
import { measureBarePty, writeFlood } from "./terminal.mjs";

const rounds = Number(process.argv[3]);
const browser = await launchBrowser();
const boxes = [];

function newBox() {
  boxes.push(new Sandbox());
  return boxes.at(-1);
}

/** Runs each trial once to warm it up, and then once in each round. */
async function interleaved(trials) {
  const runs = Object.fromEntries(Object.keys(trials).map((name) => [name, []]));
  for (let round = 0; round <= rounds; ++round)
    for (const [name, trial] of Object.entries(trials)) {
      const run = await trial();
      if (round > 0) runs[name].push(run);
    }
  return runs;
}

function print(title, columns, runs) {
  const cells = (each) =>
    Object.values(columns).map((field) => (field in each[0] ? spread(field)(each) : ""));
  const rows = Object.entries(runs).map(([name, each]) => [name, ...cells(each)]);
  console.log(`${table([[title, ...Object.keys(columns)], ...rows])}\n`);
}

function check(what, value, limit) {
  const verdict = value <= limit ? "met" : "MISSED";
  console.log(`${verdict}: ${what} is ${value.toPrecision(3)}, at most ${limit.toPrecision(3)}`);
  if (!(value <= limit)) process.exitCode = 1;
}

try {
  const trials = {};
  for (const [name, start] of Object.entries(contenders)) {
    const box = newBox();
    await box.addEngines();
    box.write("README.md", "# A project\n");
    writeFlood(box);
    await box.run("git", "init", "--quiet");
    trials[name] = () => measureStart(browser, box, start);
  }
  const { "A bare PTY": bare, ...starts } = await interleaved({
    ...trials,
    "A bare PTY": () => measureBarePty(boxes[0]),
  });
  print(
    "Starting",
    { "To a prompt box, ms": "ms", "Server, MiB": "mib", "Script, kB": "script_kb" },
    starts,
  );

  print(
    "A terminal",
    {
      "A key's echo, µs": "echo_us",
      "Output, MB/s": "mb_per_s",
      "Server after it, MiB": "flooded_mib",
    },
    { ...starts, "A bare PTY": bare },
  );

  const box = newBox();
  const chats = await interleaved({
    "100 events": () => measureChat(browser, box, 100),
    "100,000": () => measureChat(browser, box, 100_000),
  });
  print(
    "A chat",
    {
      "Opening at its end, ms": "open_ms",
      "Longest frame in scrolling, ms": "scroll_ms",
      "In streaming, ms": "stream_ms",
    },
    chats,
  );

  const [small, large] = [newBox(), newBox()];
  await makeProject(small, 1000);
  await makeProject(large, 100_000);
  const projects = await interleaved({
    "1,000 files": () => measureOpening(browser, small),
    "100,000": () => measureOpening(browser, large),
  });
  print(
    "A project",
    { "Opening, ms": "open_ms", "Git's marks, ms": "status_ms", "A search, ms": "search_ms" },
    projects,
  );
  const calls = await interleaved(
    Object.fromEntries(
      Object.entries(loads).map(([name, load]) => [name, () => measureCalls(large, load)]),
    ),
  );
  print("Beside", { "Another client's call, µs": "call_us" }, calls);

  const { Troupe: ours, ...peers } = starts;
  const toBestPeer = (field) =>
    median(ours, field) / Math.min(...Object.values(peers).map((runs) => median(runs, field)));
  const [short, long] = Object.values(chats);
  check("the time to a prompt box, to the better peer's", toBestPeer("ms"), 1 / 3);
  check("the server's memory, to the better peer's", toBestPeer("mib"), 1 / 3);
  check("the first load's script, in kB", median(ours, "script_kb"), 250);
  check("opening, long to short", median(long, "open_ms") / median(short, "open_ms"), 2);
  check("the longest frame in scrolling, in ms", median(long, "scroll_ms"), 100);
  check("the longest frame in streaming, in ms", median(long, "stream_ms"), 100);
  check("a key's echo, to the better peer's", toBestPeer("echo_us"), 1 / 2);
  const rates = Object.values(peers).map((runs) => median(runs, "mb_per_s"));
  const enough = Math.min(2 * Math.max(...rates), 0.9 * median(bare, "mb_per_s"));
  check(
    "the lower of twice the better peer's output and 0.9 of a bare PTY's, to Troupe's",
    enough / median(ours, "mb_per_s"),
    1,
  );
  const [few, many] = Object.values(projects);
  check("opening, large project to small", median(many, "open_ms") / median(few, "open_ms"), 2);
  const [[, usual], ...loaded] = Object.entries(calls);
  for (const [name, runs] of loaded)
    check(
      `a call beside "${name}", to a usual one`,
      median(runs, "call_us") / median(usual, "call_us"),
      3,
    );
} finally {
  await browser.close();
  for (const box of boxes) await box.close();
}
