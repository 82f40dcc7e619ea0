// Limits on files, and on commands in the configuration.

import { MiB, mock } from "./trial.mjs";

const ping = async (trial, ...options) => (await trial.run("call", "m", "ping", ...options)).trim();

export default {
  async "a configuration file, 64 MiB"(trial) {
    const sized = (bytes) => () => {
      trial.write("home/mcp.json", JSON.stringify({ mcpServers: { m: mock() } }).padEnd(bytes));
      return ping(trial);
    };
    await trial.works("64 MiB", "pong", sized(64 * MiB));
    await trial.refuses("64 MiB and 1", /limit of 64 MiB/, sized(64 * MiB + 1));
  },

  async "nesting in a configuration file, 256"(trial) {
    const nested = (levels) => () => {
      const arrays = "[".repeat(levels - 1) + "]".repeat(levels - 1);
      trial.write("home/mcp.json", `{"x":${arrays},"mcpServers":${JSON.stringify({ m: mock() })}}`);
      return ping(trial);
    };
    await trial.works("256", "pong", nested(256));
    await trial.refuses("257", /256 levels/, nested(257));
    await trial.refuses("10,000,000", /256 levels/, nested(1e7));
  },

  async "a duration, a year"(trial) {
    const year = 365 * 86_400_000;
    const lasting = (toolTimeoutMs) => () => {
      trial.configure({ m: mock() }, { toolTimeoutMs, maxToolTimeoutMs: toolTimeoutMs });
      return ping(trial);
    };
    await trial.works("a year", "pong", lasting(year));
    await trial.refuses("a year and 1 ms", /year|31536000000/, lasting(year + 1));
  },

  async "an argument from a file, 64 MiB"(trial) {
    trial.configure({ m: mock() });
    const sized = (bytes) => async () =>
      Number(
        await trial.run("call", "m", "length", `text=@${trial.write("text", "x".repeat(bytes))}`),
      );
    await trial.works("64 MiB less 1 KiB", 64 * MiB - 1024, sized(64 * MiB - 1024));
    await trial.refuses("64 MiB and 1", /64 MiB/, sized(64 * MiB + 1));
  },

  async "a recording to replay, 64 MiB"(trial) {
    const message = { id: "1", role: "assistant", content: [{ type: "text", text: "Recorded" }] };
    const event = JSON.stringify({ type: "assistant", session_id: "s", message });
    const sized = (bytes) => async () => {
      const file = trial.write("recording", event.padEnd(bytes, "\n" + " ".repeat(999)));
      return (await trial.run("chat", "replay", "--engine", "claude", file)).includes("Recorded");
    };
    await trial.works("64 MiB", true, sized(64 * MiB));
    await trial.refuses("64 MiB and 1", /64 MiB/, sized(64 * MiB + 1));
  },

  async "the output of a command, 1 MiB"(trial) {
    // Mostly blanks, which are trimmed: the kernel takes no variable over 128 KiB.
    const printing = (bytes) => () => {
      trial.configure({ m: { ...mock(), env: { KEY: `!printf %${bytes}s key` } } });
      return ping(trial);
    };
    await trial.works("1 MiB", "pong", printing(MiB));
    await trial.refuses("1 MiB and 1", /limit of 1 MiB/, printing(MiB + 1));
  },
};
