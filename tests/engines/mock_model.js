// A scripted Anthropic Messages server, on which the real chat engines run offline.
//
// A prompt carries its own script, as `script: [REPLY, ...]` at its end. Each REPLY is an array of
// blocks, and answers one request of that turn:
//   {"text": T}, {"think": T}
//   {"tool": NAME, "input": {...}}   by Claude Code's names; adapted if the engine is OpenCode
//   {"agent": [REPLY, ...]}          a sub-agent with a script of its own
//   {"say": WHAT}                    as text: the last tool "results", the earlier "prompts", the
//                                    "tools" on offer, the prompt's "attachments", the "key", the
//                                    "model", the "effort", whether it is "planning", the prompts
//                                    of a "replayed" history,
//                                    the "marks", words of the request that begin with `MARK:`, or
//                                    the "mcpTools" of Troupe that it names anywhere
//   {"text": T, "hold": NAME}        stops after the text until NAME is released
//   {"fail": STATUS}
//
// Other engines speak the APIs of mock_dialects.js. A tool is then found by the end of its name.
//
// It prints its port. Each line of stdin releases a name. It ends with its input.

import { createServer } from "node:http";
import { createInterface } from "node:readline";

import { dialectFor } from "./mock_dialects.js";

const marker = "script: ";
const gates = new Map();
let lastId = 0;

function gate(name) {
  if (!gates.has(name)) gates.set(name, Promise.withResolvers());
  return gates.get(name);
}

const blocksOf = (content) =>
  typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);
const textOf = (content) =>
  blocksOf(content)
    .map((block) => block.text ?? "")
    .join("\n");
const promptIn = (message) =>
  message.role === "user"
    ? blocksOf(message.content).findLast((block) => block.text?.includes(marker))?.text
    : undefined;

function scriptOf(prompt) {
  // A replayed history has earlier scripts, and a script may hold a sub-agent's.
  const from = prompt.indexOf(marker, prompt.indexOf("</history>") + 1);
  const line = prompt.slice(from + marker.length).split("\n")[0];
  return JSON.parse(line.slice(0, line.lastIndexOf("]") + 1));
}

function toolUse(name, input, offered) {
  const opencode = { Agent: "task", AskUserQuestion: "question" }[name] ?? name.toLowerCase();
  const flat = name.replace(/^mcp__(.*?)__/, "$1_");
  const known =
    [name, opencode, flat].find((each) => offered.includes(each)) ??
    offered.find((each) => name !== flat && each.endsWith(name.split("__").at(-1))) ??
    name;
  if (known !== opencode || known === name) return { name: known, input };
  const { file_path: filePath, ...rest } = input;
  return { name: known, input: filePath ? { filePath, ...rest } : rest };
}

function report(what, asked, at, headers) {
  const all = (messages) => messages.flatMap((message) => blocksOf(message.content));
  const lastReply = asked.messages.findLastIndex((message) => message.role === "assistant");
  const facts = {
    results: () =>
      all(asked.messages.slice(lastReply + 1))
        .filter((block) => block.type === "tool_result")
        .map((block) => textOf(block.content).split("<system-reminder>")[0].trim()),
    prompts: () =>
      all(asked.messages.filter((message) => message.role === "user"))
        .filter((block) => block.text?.includes(marker))
        .map((block) => block.text.split(marker)[0].trim()),
    tools: () => asked.tools.map((tool) => tool.name).sort(),
    attachments: () => all([asked.messages[at]]).flatMap((block) => block.source?.media_type ?? []),
    mcpTools: () => [...new Set(JSON.stringify(asked).match(/(mcp__)?troupe_\w+/g))],
    marks: () => [...new Set(JSON.stringify(asked).match(/MARK:\w+/g))],
    key: () => [headers["x-api-key"]],
    model: () => [asked.model],
    effort: () => [
      (asked.output_config ?? asked.reasoning)?.effort ?? asked.thinking?.budget_tokens,
    ],
    planning: () => [/plan mode (is )?active/i.test(JSON.stringify(asked))],
    replayed: () =>
      [...textOf(all(asked.messages)).matchAll(/^\{"user":"(.*?) script/gm)].map(
        (match) => match[1],
      ),
  };
  return facts[what]().join(", ");
}

function replyTo(asked, headers) {
  const at = asked.messages.findLastIndex(promptIn);
  // Engines also ask for titles and summaries, with no tools.
  if (at < 0 || !asked.tools?.length) return [{ text: "A title" }];
  const step = asked.messages.slice(at).filter((message) => message.role === "assistant").length;
  const offered = asked.tools.map((tool) => tool.name);
  return (scriptOf(promptIn(asked.messages[at]))[step] ?? [{ text: "Done." }]).map((block) => {
    if (block.say) return { text: `${block.say}: ${report(block.say, asked, at, headers)}` };
    if (block.tool) return toolUse(block.tool, block.input ?? {}, offered);
    if (!block.agent) return block;
    const task = {
      description: "Do a part",
      prompt: marker + JSON.stringify(block.agent),
      subagent_type: offered.includes("task") ? "general" : "general-purpose",
    };
    return toolUse("Agent", task, offered);
  });
}

async function streamBlock(send, block, index) {
  const start = (content) => send("content_block_start", { index, content_block: content });
  const delta = (content) => send("content_block_delta", { index, delta: content });
  if (block.name) {
    start({ type: "tool_use", id: `toolu_${++lastId}`, name: block.name, input: {} });
    delta({ type: "input_json_delta", partial_json: JSON.stringify(block.input) });
  } else if (block.think) {
    start({ type: "thinking", thinking: "", signature: "" });
    delta({ type: "thinking_delta", thinking: block.think });
    delta({ type: "signature_delta", signature: "made-up" });
  } else {
    start({ type: "text", text: "" });
    for (const word of block.text.split(/(?<= )/)) delta({ type: "text_delta", text: word });
  }
  if (block.hold) await gate(block.hold).promise;
  send("content_block_stop", { index });
}

async function answerIn(dialect, asked, request, response) {
  response.writeHead(200, { "Content-Type": "text/event-stream" });
  const send = (event) => response.write(`data: ${JSON.stringify(event)}\n\n`);
  const blocks = replyTo(asked, request.headers);
  for (const block of blocks) {
    for (const event of dialect.write(block, ++lastId, asked)) send(event);
    if (block.hold) await gate(block.hold).promise;
  }
  send(
    dialect.end(
      ++lastId,
      blocks.some((block) => block.name),
    ),
  );
  return response.end();
}

function answerWhole(response, blocks, reason) {
  const content = blocks.map(({ name, input, text }) =>
    name ? { type: "tool_use", id: `toolu_${++lastId}`, name, input } : { type: "text", text },
  );
  const usage = { input_tokens: 100, output_tokens: 20 };
  const message = { id: `msg_${++lastId}`, type: "message", role: "assistant", content, usage };
  response.writeHead(200, { "Content-Type": "application/json" });
  return response.end(JSON.stringify({ ...message, stop_reason: reason }));
}

async function answer(request, response) {
  const body = Buffer.concat(await request.toArray()).toString();
  const dialect = dialectFor(request.url);
  if (dialect)
    return answerIn(dialect, dialect.read(JSON.parse(body), request.url), request, response);
  if (!/\/messages(\?|$)/.test(request.url)) return response.writeHead(404).end();
  const asked = JSON.parse(body);
  const blocks = replyTo(asked, request.headers);
  if (blocks[0].fail) {
    const error = { type: "invalid_request_error", message: "the model refuses" };
    response.writeHead(blocks[0].fail, { "Content-Type": "application/json" });
    return response.end(JSON.stringify({ type: "error", error }));
  }
  const reason = blocks.some((block) => block.name) ? "tool_use" : "end_turn";
  if (!asked.stream) return answerWhole(response, blocks, reason);
  response.writeHead(200, { "Content-Type": "text/event-stream" });
  const send = (type, fields) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  const usage = { input_tokens: 100, output_tokens: 1 };
  const message = { id: `msg_${++lastId}`, type: "message", role: "assistant", content: [] };
  send("message_start", { message: { ...message, model: asked.model, usage } });
  for (const [index, block] of blocks.entries()) await streamBlock(send, block, index);
  send("message_delta", { delta: { stop_reason: reason }, usage: { output_tokens: 20 } });
  send("message_stop", {});
  return response.end();
}

const server = createServer((request, response) =>
  answer(request, response).catch((failure) => {
    console.error(failure);
    response.destroy();
  }),
);
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
createInterface({ input: process.stdin })
  .on("line", (name) => gate(name).resolve())
  .on("close", () => process.exit(0));
