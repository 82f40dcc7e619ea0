// Limits on chats, through the gateway's routes.

import { Connection } from "../harness/connection.mjs";
import { nodeServer, until } from "../harness/temporary_home.mjs";
import { accepted, MiB, mock } from "./trial.mjs";

const token = "0123456789abcdef0123456789abcdef";
export const bearer = `Authorization: Bearer ${token}\r\n`;

export class Chats {
  /// Starts a gateway with the server `m`, whose engine is engine.mjs.
  static async serve(trial) {
    const { command, args } = nodeServer(new URL("engine.mjs", import.meta.url));
    // Node would take the engine's options for its own if they came first.
    const wrapper = trial.write("claude", `#!/bin/sh\nexec '${command}' '${args[0]}'\n`, 0o755);
    trial.configure({ m: mock() }, { engines: { claude: { command: wrapper } } });
    trial.gateway = await trial.serve(
      "--token-file",
      trial.write("tokens", `${token} chat\n`, 0o600),
    );
    return Object.assign(new Chats(), { trial });
  }

  #connect() {
    const connection = new Connection(this.trial.gateway.port);
    this.trial.atClose(() => connection.close());
    return connection;
  }

  async ask(method, path, body) {
    const connection = this.#connect();
    const headers = bearer + "Content-Type: application/json\r\n";
    const response = await connection.request(
      method,
      `/chats${path}`,
      headers,
      JSON.stringify(body),
    );
    connection.close();
    return JSON.parse(accepted(response).body);
  }

  async start() {
    return (await this.ask("POST", "", { engine: "claude" })).id;
  }

  async send(id, text) {
    return (await this.ask("POST", `/${id}/turns`, { text })).turn;
  }

  /// Gives the result of a whole turn. Throws if that is an error.
  async turn(id, text) {
    const result = await this.ask("GET", `/${id}/turns/${await this.send(id, text)}`);
    if (result.is_error) throw new Error(result.errors);
    return result.result;
  }

  /// Opens a chat's events, and gives a function that returns what has come.
  async watch(id) {
    const connection = this.#connect();
    let received = "";
    connection.socket.on("data", (data) => (received += data));
    connection.request("GET", `/chats/${id}/events`, bearer).catch(() => {});
    await new Promise((resolve) => connection.socket.once("data", resolve));
    return () => received;
  }
}

export default {
  async "a prompt, 24 MiB"(trial) {
    const chats = await Chats.serve(trial);
    const id = await chats.start();
    await trial.works("24 MiB", "done", () => chats.turn(id, "1".padEnd(24 * MiB, "x")));
    await trial.refuses("24 MiB and 1", /24 MiB/, () => chats.send(id, "x".repeat(24 * MiB + 1)));
  },

  async "waiting prompts, 64"(trial) {
    const chats = await Chats.serve(trial);
    const id = await chats.start();
    for (let sent = 0; sent < 64; ++sent) await chats.send(id, "wait");
    await trial.works("64 behind the turn", 65, () => chats.send(id, "wait"));
    await trial.refuses("65", /64 prompts/, () => chats.send(id, "wait"));
  },

  async "waiting prompts, 128 MiB"(trial) {
    const chats = await Chats.serve(trial);
    const id = await chats.start();
    await chats.send(id, "wait");
    for (let sent = 0; sent < 6; ++sent) await chats.send(id, "x".repeat(21 * MiB));
    await trial.works("128 MiB less 3 KiB", 8, () => chats.send(id, "x".repeat(2 * MiB - 4096)));
    await trial.refuses("128 MiB and 1 KiB", /128 MiB/, () => chats.send(id, "x".repeat(4096)));
  },

  async "open chats, 1,024"(trial) {
    const chats = await Chats.serve(trial);
    const spare = await chats.start();
    const streams = [];
    await trial.works("1,024", true, async () => {
      while (streams.length < 1024) streams.push(await chats.watch(await chats.start()));
      return streams.every((received) => / 200 /.test(received()) && !/error/.test(received()));
    });
    await trial.refuses("1,025", /1024 open chats/, async () => {
      const received = await chats.watch(spare);
      throw new Error(await until("the refusal", () => /"message":.*/.exec(received())?.[0]));
    });
  },
};
