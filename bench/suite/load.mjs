// The options that say how long a benchmark calls, and whose CPU time a run reports.

export const seconds = 1;

const timed = (inFlight) => ["-n", 1e9, "--seconds", seconds, "-c", inFlight];

/** For a compiled program, which is warm once its connections and buffers exist. */
export const steady = (inFlight) => [...timed(inFlight), "--warmup", 2000 + 100 * inFlight];

/** For a Node program, which compiles itself as it runs. */
export const settled = (inFlight) => [...timed(inFlight), "--warmup", 1e9, "--settle"];

export const cpuOf = (field) => (run) => ({ ...run, cpu_us: run[field] });
