// usage: node random_server.js SEED
// A legacy server on stdio whose capabilities, lists and behaviour follow from the seed. What it
// offers also depends on what its client declares.

import { LinePeer } from "./line_peer.js";

let state = Number(process.argv[2]) * 2654435761;
const below = (limit) => Math.floor(((state = (state * 1664525 + 1013904223) % 2 ** 32) / 2 ** 32) * limit);
const pick = (choices) => choices[below(choices.length)];
const maybe = (members) => (below(2) ? members : {});
const some = (most, make) => Array.from({ length: 1 + below(most) }, (_, index) => make(index));
const word = () => pick(["plain", "", "Zoë ✓", 'a "quote"\n\\', "\u{1F600}", "x".repeat(5000)]);

function value(depth = 2) {
  const scalars = [word, () => below(1000) - 500, () => 0.25, () => null, () => true];
  const nested = [() => some(3, () => value(depth - 1)), () => object(depth - 1)];
  return pick(depth > 0 ? [...scalars, ...nested] : scalars)();
}
const object = (depth = 2) => Object.fromEntries(some(3, (index) => [`k${index}`, value(depth)]));
const extras = () => ({ ...maybe({ _meta: { "acme/note": value() } }), ...maybe({ title: word() }) });
const failure = () => ({ code: pick([-32602, -32603, -32001, 42]), message: word(), ...maybe({ data: value() }) });

const block = () =>
  pick([
    { type: "text", text: word() },
    { type: "image", data: "AAEC", mimeType: "image/png" },
    { type: "audio", data: "AAEC", mimeType: "audio/wav" },
    { type: "resource_link", uri: "acme://linked", name: "linked" },
    { type: "resource", resource: { uri: "acme://inner", text: word() } },
  ]);

const ownMethods = some(3, (index) => `acme/${pick(["run", "list", "get"])}${index || ""}`);
const capabilities = {
  tools: maybe({ listChanged: true }),
  ...maybe({ prompts: maybe({ listChanged: false }), completions: {} }),
  ...maybe({ resources: maybe({ subscribe: true }) }),
  ...maybe({ logging: {} }),
  ...maybe({ extensions: { "acme/extension": object() } }),
  experimental: { acme: { methods: ownMethods } },
};
const greeting = {
  capabilities,
  serverInfo: { name: `random-${process.argv[2]}`, version: "3.1", ...maybe({ title: word() }) },
  ...maybe({ instructions: `Use ${word()}` }),
};

const levels = ["debug", "info", "warning", "error"];
let client = {};
let level = null;
const heard = [];

/** What a request does before it is answered, and its answer. */
function behaviour(result) {
  const steps = some(4, () => pick(["progress", "log", "own", "sample", "elicit", "ask", "none"]));
  const [data, severity, error] = [object(), pick(levels), below(4) === 0 && failure()];
  return async (params) => {
    const answers = [];
    for (const [index, step] of steps.entries()) {
      const progressToken = params._meta?.progressToken;
      const notify = (method, members) => peer.send({ method, params: members });
      const ask = async (method, members) => {
        const reply = await peer.ask(method, members);
        answers.push(reply.result ?? reply.error.code);
      };
      if (step === "progress" && progressToken !== undefined)
        notify("notifications/progress", { progressToken, progress: index + 1, total: 9 });
      // As on the Go SDK, nothing is logged until the client has set a level.
      if (step === "log" && level !== null && levels.indexOf(severity) >= level)
        notify("notifications/message", { level: severity, logger: "acme", data });
      if (step === "own") notify("notifications/acme/event", data);
      if (step === "sample" && client.sampling) await ask("sampling/createMessage", { messages: [], maxTokens: 5 });
      if (step === "elicit" && client.elicitation)
        await ask("elicitation/create", { message: "Who?", requestedSchema: { type: "object", properties: {} } });
      if (step === "ask" && client.experimental?.acme) await ask("acme/question", data);
    }
    if (error) throw error;
    const given = { ...params, _meta: params._meta?.["acme/trace"] };
    return { ...result, _meta: { "acme/seen": { given, answers, heard, client } } };
  };
}

const tools = some(8, (index) => ({
  definition: {
    name: pick(["tool", "a.b-c", "UPPER_case", "t".repeat(80)]) + index,
    inputSchema: { type: "object", ...maybe({ properties: { a: { description: word() } } }) },
    ...maybe({ description: word() }),
    ...maybe({ annotations: { readOnlyHint: below(2) === 0 } }),
    ...extras(),
  },
  needs: pick([null, null, "sampling", "extensions"]),
  run: behaviour({ content: some(3, block), ...maybe({ structuredContent: object() }), ...maybe({ isError: true }) }),
}));
const lists = {
  prompts: some(4, (index) => ({ name: `prompt${index}`, ...extras() })),
  resources: some(6, (index) => ({ uri: `acme://item/${index}`, name: word(), ...extras() })),
  resourceTemplates: some(2, (index) => ({ uriTemplate: `acme://${index}/{id}`, name: "some" })),
};
const pageSize = 1 + below(5);

function page(key, items, { cursor = "0" }) {
  const end = Number(cursor) + pageSize;
  return { [key]: items.slice(Number(cursor), end), ...(end < items.length && { nextCursor: `${end}` }) };
}

const offered = () => tools.filter(({ needs }) => !needs || client[needs]).map((tool) => tool.definition);
const when = (capability, members) => (capabilities[capability] ? members : {});
const handlers = {
  initialize(params) {
    client = params.capabilities;
    return { protocolVersion: params.protocolVersion, ...greeting };
  },
  ping: () => ({}),
  "notifications/acme/hello": (params) => heard.push(params),
  "tools/list": (params) => page("tools", offered(), params),
  "tools/call": (params) => tools.find((tool) => tool.definition.name === params.name).run(params),
  ...Object.fromEntries(ownMethods.map((method) => [method, behaviour(object())])),
  ...when("logging", { "logging/setLevel": (params) => ((level = levels.indexOf(params.level)), {}) }),
  ...when("prompts", {
    "prompts/list": (params) => page("prompts", lists.prompts, params),
    "prompts/get": behaviour({ messages: some(2, () => ({ role: "user", content: block() })) }),
    "completion/complete": () => ({ completion: { values: ["one", "two"], hasMore: true } }),
  }),
  ...when("resources", {
    "resources/list": (params) => page("resources", lists.resources, params),
    "resources/templates/list": (params) => page("resourceTemplates", lists.resourceTemplates, params),
    "resources/read": behaviour({ contents: [{ uri: "acme://item/0", text: word() }] }),
  }),
};

const peer = new LinePeer(process.stdin, process.stdout, (method, params) => {
  if (!handlers[method]) throw { code: -32601, message: "Method not found" };
  return handlers[method](params);
});
