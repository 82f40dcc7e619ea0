// Speaks the page's protocol without a browser; see services/web/page_connection.hpp.

import { once } from "node:events";

import { require } from "./sandbox.js";

const WebSocket = require("ws");
const base64 = (bytes) => Buffer.from(bytes).toString("base64");

export const makeKeys = () =>
  crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, false, ["sign"]);

export class SocketClient {
  #open = new Map();
  #lastId = 0;

  /** Connects, and does not log in. `options` are those of the `ws` package. */
  static async connect(url, options = {}) {
    const client = new SocketClient();
    const { origin, searchParams } = new URL(url);
    Object.assign(client, { origin, project: searchParams.get("project") });
    client.socket = new WebSocket(`${origin.replace("http", "ws")}/socket`, { origin, ...options });
    client.closed = new Promise((resolve) => client.socket.on("close", resolve));
    client.challenge = JSON.parse((await once(client.socket, "message"))[0]).challenge;
    client.socket.on("message", (data) => client.#receive(data)).on("error", () => {});
    client.closed.then(() => client.#open.forEach(({ reject }) => reject(new Error("closed"))));
    return client;
  }

  static async logIn(url, keys, options) {
    const client = await SocketClient.connect(url, options);
    client.keys = keys ?? (await makeKeys());
    client.me = await client
      .ask("login", await client.loginFor(url, client.keys))
      .catch((failure) => {
        client.socket.close();
        throw failure;
      });
    return client;
  }

  async loginFor(url, { publicKey, privateKey }, origin = this.origin) {
    const text = Buffer.from(`troupe web\n${origin}\n${this.challenge}`);
    return {
      key: base64(await crypto.subtle.exportKey("spki", publicKey)),
      signature: base64(
        await crypto.subtle.sign({ name: "ECDSA", hash: "SHA-256" }, privateKey, text),
      ),
      link: new URLSearchParams(new URL(url).hash.slice(1)).get("login") ?? "",
    };
  }

  /** The link's project is the default. Bytes in the answer are its `bytes`. */
  ask(op, params = {}, bytes = undefined) {
    const id = ++this.#lastId;
    const message = JSON.stringify({ id, op, params: { project: this.project, ...params } });
    this.socket.send(
      bytes === undefined
        ? message
        : Buffer.concat([Buffer.from(`${message}\n`), Buffer.from(bytes)]),
    );
    return new Promise((resolve, reject) => this.#open.set(id, { resolve, reject }));
  }

  #receive(data) {
    const end = data.indexOf(10);
    const { id, result, error, report } = JSON.parse(end < 0 ? data : data.subarray(0, end));
    if (report !== undefined) return;
    const request = this.#open.get(id);
    this.#open.delete(id);
    if (error) request.reject(Object.assign(new Error(error.message), error));
    else request.resolve(end < 0 ? result : { ...result, bytes: data.subarray(end + 1) });
  }

  async invite(name, role, only = this.project) {
    const { url } = await this.ask("people.invite", { name, role, only, minutes: 5 });
    return Object.assign(await SocketClient.logIn(url), { project: this.project });
  }

  /** Starts a chat with one prompt, and gives its id once the turn has ended. */
  async runTurn(text, options = {}) {
    const { id: chat } = await this.ask("chat.start", { options });
    await this.ask("chat.send", { chat, prompt: { text } });
    for (let after = 0; ;) {
      const last = (await this.ask("chat.events", { chat, after })).at(-1);
      if (last.message.type === "result") return chat;
      after = last.sequence;
    }
  }
}
