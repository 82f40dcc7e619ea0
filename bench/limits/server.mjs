// usage: server.mjs OPTIONS
// An MCP server that goes as far as it is asked to. OPTIONS is JSON: `http` (it then prints its
// port), `modern`, `items` and `pages` for the tool list, `headerBytes` and `redirects`.

import { writeFileSync } from "node:fs";

import { serveHttp, serveStdio, textResult } from "../harness/mock.mjs";

const { http, modern, items, pages = 1, headerBytes, redirects = 0 } = JSON.parse(process.argv[2]);

let reads = 0;
let onAnswer;

const question = {
  method: "elicitation/create",
  params: { message: "Go on?", requestedSchema: { type: "object", properties: {} } },
};

const reply = (id, members) => `{"jsonrpc":"2.0","id":${id},"result":{${members}}}`;

const tools = {
  ping: () => "pong",
  length: ({ text }) => text.length,
  /// The whole reply has that many bytes.
  sized({ bytes }, { id, send }) {
    const around = (text) => reply(id, `"content":[{"type":"text","text":"${text}"}]`);
    send(around("x".repeat(bytes - around("").length)));
  },
  /// The whole reply has that many levels.
  nested({ levels }, { id, send }) {
    const arrays = "[".repeat(levels - 2) + "]".repeat(levels - 2);
    send(reply(id, `"content":[{"type":"text","text":"deep"}],"extra":${arrays}`));
  },
  hold: () => {},
  sleep: ({ seconds }, call) => void setTimeout(call.answer, seconds * 1000, textResult("awake")),
  /// Creates a file once the earlier replies have been written.
  touch: ({ path }, { stream }) =>
    void setImmediate(() => stream.write("\n", () => writeFileSync(path, ""))),
  /// Asks that many questions at once. A legacy server then returns the first refusal.
  ask({ count }, { params, send, answer }) {
    if (params.inputResponses) return Object.keys(params.inputResponses).length;
    const ids = Array.from({ length: count }, (_, index) => `q${index}`);
    if (modern) {
      const inputRequests = Object.fromEntries(ids.map((id) => [id, question]));
      return void answer({ resultType: "input_required", inputRequests });
    }
    const answers = [];
    onAnswer = (message) => {
      if (answers.push(message) < count) return;
      answer(textResult(answers.find((each) => each.error)?.error.message ?? count));
    };
    for (const id of ids) send(JSON.stringify({ jsonrpc: "2.0", id, ...question }));
  },
  rounds({ count }, { params, answer }) {
    const done = Number(params.requestState ?? 0);
    if (done === count) return done;
    answer({
      resultType: "input_required",
      inputRequests: { q: question },
      requestState: `${done + 1}`,
    });
  },
  complain({ bytes }) {
    process.stderr.write("first\n" + "complaint\n".repeat(bytes).slice(0, bytes - 12) + "\nlast\n");
    return "done";
  },
};

const methods = {
  "resources/list": () => ({ resources: [] }),
  "resources/templates/list": () => ({ resourceTemplates: [] }),
  /// `mock://BYTES/ANYTHING` begins with the number of this read.
  "resources/read": ({ uri }) => ({
    contents: [{ uri, text: `${++reads}`.padEnd(parseInt(uri.slice("mock://".length)), ".") }],
  }),
};
if (items) {
  methods["tools/list"] = ({ cursor = "0" }) => ({
    tools: Array.from({ length: items }, (_, index) => ({
      name: `tool_${cursor}_${index}`,
      inputSchema: { type: "object" },
    })),
    nextCursor: Number(cursor) + 1 < pages ? `${Number(cursor) + 1}` : undefined,
  });
}

function intercept(request, response) {
  if (headerBytes) response.setHeader("X-Padding", "x".repeat(headerBytes));
  const hops = Number(request.url.split("?")[1] ?? 0);
  return hops < redirects && response.writeHead(307, { Location: `/mcp?${hops + 1}` }).end();
}

const definition = {
  modern,
  tools,
  methods,
  capabilities: { resources: {} },
  onReply: (message) => onAnswer(message),
};
if (http) console.log((await serveHttp(definition, 0, intercept)).address().port);
else serveStdio(definition);
