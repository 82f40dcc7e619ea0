// Takes shell and console blocks apart, and compares what one shows with what was printed.

import { spawnSync } from "node:child_process";

function isWholeCommand(text) {
  // An open here-document is only a warning.
  return !text.endsWith("\\") && spawnSync("bash", ["-n", "-c", text]).stderr.length === 0;
}

function takeCommand(lines) {
  let command = lines.shift();
  while (!isWholeCommand(command)) {
    if (lines.length === 0) throw new Error(`this is no whole command: ${command}`);
    command += "\n" + lines.shift();
  }
  return command;
}

export function commandsOfScript(text) {
  const lines = text.trimEnd().split("\n");
  const commands = [];
  while (lines.length > 0) commands.push({ command: takeCommand(lines) });
  return commands.filter(({ command }) => !/^\s*(#.*)?$/.test(command));
}

/** Each command, with the lines that are shown below it. */
export function commandsOfConsole(text) {
  const lines = text.trimEnd().split("\n");
  const commands = [];
  while (lines.length > 0) {
    if (lines[0].startsWith("$ ")) {
      lines[0] = lines[0].slice(2);
      commands.push({ command: takeCommand(lines), shown: [] });
    } else if (commands.length > 0) {
      commands.at(-1).shown.push(lines.shift());
    } else {
      throw new Error('a console block must begin with "$ "');
    }
  }
  return commands;
}

const varying = [
  [/\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:[\d.]+Z?)?/g, "DATE"],
  [/\b\d+(\.\d+)? m?s\b/g, "DURATION"],
  [/"durationMs":[\d.]+/g, "DURATION"],
  [/\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/g, "ID"],
  // Columns move with the length of a path or an address.
  [/(?<=\S) +/g, " "],
];

function steady(lines) {
  return lines
    .map((line) => varying.reduce((text, [from, to]) => text.replace(from, to), line.trimEnd()))
    .filter((line) => line !== "");
}

/** `...` stands for any text within a line or, by itself, for any lines. */
export function matches(shown, printed) {
  const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const pattern = steady(shown).map((line) =>
    line.trim() === "..." ? "(.*\n)*" : line.split("...").map(literal).join(".*") + "\n",
  );
  const lines = steady(printed.split("\n")).map((line) => line + "\n");
  return new RegExp(`^${pattern.join("")}$`).test(lines.join(""));
}

/**
 * Gives a function from the output so far to what the reader types now, if anything: the rest of a
 * line whose prompt has appeared, after all that is shown above it.
 */
export function typist(shown) {
  let next = 0;
  return (printed) => {
    const prompt = printed.split("\n").at(-1);
    if (!/(\]:|^\w+:|^\S+>) $/.test(prompt)) return "";
    const above = printed.slice(0, -prompt.length);
    const at = shown.findIndex(
      (line, index) =>
        index >= next && `${line} `.startsWith(prompt) && matches(shown.slice(0, index), above),
    );
    if (at < 0) return "";
    next = at + 1;
    return shown[at].slice(prompt.length) + "\n";
  };
}
