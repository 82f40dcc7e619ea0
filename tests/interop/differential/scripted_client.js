// One script for a client on either official SDK. It uses all that a server offers, and gives a
// transcript of what it saw.

import * as v2 from "@modelcontextprotocol/client";
import * as v2Stdio from "@modelcontextprotocol/client/stdio";
import * as v1 from "@modelcontextprotocol/sdk/client/index.js";
import * as v1Stdio from "@modelcontextprotocol/sdk/client/stdio.js";
import { z } from "zod";

const info = { name: "scripted", version: "1" };
const anything = z.looseObject({});

export const clients = {
  "SDK 1": (capabilities) => [new v1.Client(info, { capabilities }), v1Stdio],
  "SDK 2": (capabilities) => [new v2.Client(info, { capabilities }), v2Stdio],
  "SDK 2, modern": (capabilities) => [
    new v2.Client(info, { capabilities, versionNegotiation: { mode: "auto" } }),
    v2Stdio,
  ],
};

const lists = {
  tools: "tools/list",
  prompts: "prompts/list",
  resources: "resources/list",
  resourceTemplates: "resources/templates/list",
};

class Session {
  transcript = { questions: [], notifications: [], replies: [] };
  /** The transport's own messages, so that the SDK drops and adds nothing. */
  lastResponse = null;
  isRecording = false;

  async connect([client, { StdioClientTransport }], program, roots) {
    this.client = client;
    const answers = {
      "roots/list": { roots },
      "elicitation/create": { action: "accept", content: {} },
      "sampling/createMessage": { model: "m", role: "assistant", content: { type: "text", text: "Hi" } },
    };
    client.fallbackRequestHandler = async ({ method, params }) => {
      if (method !== "roots/list") this.transcript.questions.push({ method, params });
      return answers[method] ?? { echoed: params };
    };
    const transport = new StdioClientTransport({ ...program, stderr: "ignore" });
    await client.connect(transport);
    const deliver = transport.onmessage;
    transport.onmessage = (message, ...rest) => {
      this.observe(structuredClone(message));
      deliver(message, ...rest);
    };
    this.transcript.server = [client.getServerCapabilities(), client.getServerVersion(), client.getInstructions()];
  }

  observe(message) {
    if (!message.method) this.lastResponse = message;
    // A list may change at any time, and each side may announce that more often than it must.
    else if (message.id === undefined && this.isRecording && !message.method.endsWith("list_changed"))
      this.transcript.notifications.push(message);
  }

  async ask(method, params = {}) {
    this.lastResponse = null;
    const refusal = await this.client.request({ method, params }, anything).catch((error) => error);
    const { result, error } = this.lastResponse ?? { error: { message: refusal.message } };
    return result ? { result } : { error };
  }

  async note(method, params) {
    const _meta = { progressToken: `p${this.transcript.replies.length}`, "acme/trace": "t" };
    const reply = await this.ask(method, { ...params, _meta });
    this.transcript.replies.push({ method, params, ...reply });
    return reply.result;
  }

  async list(key) {
    const items = [];
    for (let cursor; ; ) {
      const { result, error } = await this.ask(lists[key], cursor ? { cursor } : {});
      if (error) return { code: error.code };
      items.push(...result[key]);
      if (!(cursor = result.nextCursor)) return items;
    }
  }
}

/**
 * `plan.calls` has the tools' names and arguments; without it, each tool is called once.
 * `plan.before` and `plan.more` may use the session before the lists and after the calls.
 */
export async function runScript(client, program, roots, plan = {}) {
  const session = new Session();
  await session.connect(client, program, roots);
  try {
    const { transcript } = session;
    await plan.before?.(session);
    for (const key of Object.keys(lists)) transcript[key] = await session.list(key);
    const listed = (key) => (Array.isArray(transcript[key]) ? transcript[key] : []);
    const declared = session.client.getServerCapabilities();
    if (declared.logging) await session.ask("logging/setLevel", { level: "info" });
    session.isRecording = true;

    const ownMethods = declared.experimental?.acme?.methods ?? [];
    if (ownMethods.length > 0)
      await session.client.notification({ method: "notifications/acme/hello", params: { n: 1 } });
    const calls = plan.calls ?? listed("tools").map(({ name }) => [name, { a: "Zoë" }]);
    for (const [name, given] of calls) await session.note("tools/call", { name, arguments: given });
    for (const { name, arguments: wanted = [] } of listed("prompts")) {
      if (wanted.length === 0) await session.note("prompts/get", { name });
      const argument = { name: wanted[0]?.name ?? "a", value: "" };
      await session.note("completion/complete", { ref: { type: "ref/prompt", name }, argument });
    }
    for (const { uri } of listed("resources")) await session.note("resources/read", { uri });
    for (const method of [...ownMethods, "acme/unknown"]) await session.note(method, { a: [1] });
    await plan.more?.(session);
    return transcript;
  } finally {
    await session.client.close();
  }
}
