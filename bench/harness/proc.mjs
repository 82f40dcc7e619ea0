// What /proc says about a process.

import { readdirSync, readFileSync } from "node:fs";

/// Empty if the process has ended.
function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return "";
  }
}

/// A number from `status`, such as `VmRSS` in KiB.
export function statusField(pid, name) {
  return Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(read(pid, "status"))?.[1]);
}

/// The fields of `stat` from the state on.
function stat(pid) {
  const text = read(pid, "stat");
  return text.slice(text.lastIndexOf(")") + 2).split(" ");
}

export function cpuSeconds(pid) {
  const ticksPerSecond = 100;
  const [user, system] = stat(pid).slice(11, 13);
  return (Number(user) + Number(system)) / ticksPerSecond;
}

export const exists = (pid) => read(pid, "stat") !== "";
export const isAlive = (pid) => exists(pid) && stat(pid)[0] !== "Z";
export const nameOf = (pid) => read(pid, "comm").trim();
export const commandLine = (pid) => read(pid, "cmdline").split("\0");
export const descriptors = (pid) => readdirSync(`/proc/${pid}/fd`).length;

/// Zombies count too.
export function descendants(pid) {
  const all = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  const children = Map.groupBy(all.map(Number), (each) => Number(stat(each)[1]));
  const below = (parent) => (children.get(parent) ?? []).flatMap((one) => [one, ...below(one)]);
  return below(pid);
}

export function usage(pid) {
  return {
    rss_kib: statusField(pid, "VmRSS"),
    descriptors: descriptors(pid),
    threads: statusField(pid, "Threads"),
    processes: 1 + descendants(pid).length,
  };
}

function sumOf(pid, file, label) {
  const found = [...read(pid, file).matchAll(new RegExp(`^${label}:\\s*(\\d+)`, "gm"))];
  return found.reduce((sum, [, value]) => sum + Number(value), 0);
}

export const residentMib = (pid) => sumOf(pid, "smaps_rollup", "Rss") / 1024;
export const privateMib = (pid) => sumOf(pid, "smaps_rollup", "Private_(?:Clean|Dirty)") / 1024;

/// How often each thread has been switched out.
export function switches(pids) {
  const threadsOf = (pid) => readdirSync(`/proc/${pid}/task`).map((id) => `${pid}/task/${id}`);
  const count = (thread) => sumOf(thread, "status", "(?:non)?voluntary_ctxt_switches");
  return new Map(pids.flatMap(threadsOf).map((thread) => [thread, count(thread)]));
}

/// A thread that has ended woke at least once to do so.
export function wakeUps(before, after) {
  const ended = [...before.keys()].filter((thread) => !after.has(thread)).length;
  const added = [...after].map(([thread, count]) => count - (before.get(thread) ?? 0));
  return added.reduce((sum, count) => sum + count, ended);
}
