// Limits on time that the tests do not try on the virtual clock. Both sides wait at once.

import { createServer } from "node:net";

import { Connection } from "../harness/connection.mjs";
import { pause, until } from "../harness/temporary_home.mjs";
import { accepted, KiB, MiB, mock } from "./trial.mjs";

const delayed = (seconds, { command, args }) => ({
  command: "sh",
  args: ["-c", `sleep ${seconds}; exec "$0" "$@"`, command, ...args],
});

export default {
  async "the time of a command, 10 s"(trial) {
    const taking = (seconds) => ({ ...mock(), env: { KEY: `!sleep ${seconds}; echo key` } });
    trial.configure({ quick: taking(9), slow: taking(11) });
    await Promise.all([
      trial.works("9 s", "pong\n", () => trial.run("call", "quick", "ping")),
      trial.refuses("11 s", /10 s/, () => trial.run("call", "slow", "ping"), 10),
    ]);
  },

  async "connecting, 10 s"(trial) {
    const silent = createServer((socket) => socket.on("error", () => {}));
    await new Promise((resolve) => silent.listen(0, "127.0.0.1", resolve));
    trial.atClose(() => silent.close());
    trial.configure({ m: { url: `https://127.0.0.1:${silent.address().port}/mcp` } });
    await trial.refuses("no handshake", /10 s/, () => trial.run("list"), 10);
  },

  async "the wait of a first list, 5 s"(trial) {
    trial.configure({ quick: delayed(3, mock()), slow: delayed(7, mock()) });
    const client = trial.client(await trial.serve());
    await trial.works("3 s is listed and 7 s is not", "quick__ping", async () => {
      const { result } = await client.ask("tools/list");
      return `${result.tools.map(({ name }) => name).filter((name) => name.endsWith("ping"))}`;
    });
  },

  async "the drain, 10 s"(trial) {
    const client = await trial.clientOf();
    const calls = [client, trial.client(trial.gateway)].map((each, index) =>
      each.text("m__sleep", { seconds: [9, 12][index] }),
    );
    await until("the calls", async () => (await trial.gateway.metric("calls_in_flight")) === 2);
    trial.gateway.kill("SIGTERM");
    await Promise.all([
      trial.works("9 s", "awake", () => calls[0]),
      trial.refuses("12 s", /shut|stop|drain/, () => calls[1], 10),
    ]);
  },

  async "sending a request, 30 s"(trial) {
    const client = await (await trial.clientOf()).initialize();
    /// Sends a part each second.
    const sending = (seconds, partBytes) => async () => {
      const connection = new Connection(trial.gateway.port);
      const message = client.message("ping");
      const length = `Content-Length: ${message.length + seconds * partBytes}\r\n\r\n`;
      connection.socket.write(
        `POST /mcp HTTP/1.1\r\nHost: localhost\r\n${client.headers}${length}${message}`,
      );
      const parts = setInterval(() => connection.socket.write(" ".repeat(partBytes)), 1000);
      return accepted(await connection.response().finally(() => clearInterval(parts))).status;
    };
    await Promise.all([
      trial.works("28 s", 200, sending(28, 1)),
      trial.works("33 s at 70 KiB a second", 200, sending(33, 70 * KiB)),
      trial.refuses("33 s", /408.*30 s/, sending(33, 1), 30),
    ]);
  },

  async "leaving a response unread, 30 s"(trial) {
    await trial.clientOf();
    const pausing = (seconds) => async () => {
      const client = trial.client(trial.gateway);
      client.connection.socket.pause();
      pause(seconds * 1000).then(() => client.connection.socket.resume());
      return (await client.text("m__sized", { bytes: 16 * MiB })).length > 15 * MiB;
    };
    await Promise.all([
      trial.works("28 s", true, pausing(28)),
      trial.refuses("34 s", /closed|ECONNRESET/, pausing(34), 34),
    ]);
  },
};
