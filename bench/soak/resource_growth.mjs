// Samples of what a process uses, and the verdict on whether that grows.

import { appendFileSync, writeFileSync } from "node:fs";

import { usage } from "../harness/proc.mjs";
import { median } from "../harness/temporary_home.mjs";

/// How far a median may rise. Descriptors follow the connections that are open at that moment,
/// and the pools start and end threads on demand.
const slack = {
  rss_kib: (early) => Math.max(early / 10, 2048),
  descriptors: (early) => early / 10,
  threads: () => 2,
  processes: () => 0,
};

export class Samples {
  #rows = [];
  #started = performance.now();

  /// Each sample is also a line of the TSV file at `path`.
  constructor(pid, path) {
    Object.assign(this, { pid, path });
  }

  take(more) {
    const seconds = ((performance.now() - this.#started) / 1000).toFixed(1);
    const row = { seconds, ...more, ...usage(this.pid) };
    if (this.#rows.length === 0) writeFileSync(this.path, Object.keys(row).join("\t") + "\n");
    appendFileSync(this.path, Object.values(row).join("\t") + "\n");
    this.#rows.push(row);
    return row;
  }

  /// Compares the second quarter of the run with the last. The first is for warming up.
  verdicts() {
    const quarter = Math.ceil(this.#rows.length / 4);
    return Object.entries(slack).map(([name, allowed]) => {
      const values = this.#rows.map((row) => row[name]);
      const early = median(values.slice(quarter, 2 * quarter));
      const late = median(values.slice(-quarter));
      const peak = values.reduce((a, b) => Math.max(a, b));
      return { name, early, late, peak, flat: late <= early + allowed(early) };
    });
  }
}
