// The other model APIs that the mock model speaks. Each one reads a request into the form of
// Anthropic's Messages, and writes the reply's blocks as its own events.

const text = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n");
const said = (role, words) => ({ role, content: [{ type: "text", text: words }] });
const outcome = (words) => ({ role: "user", content: [{ type: "tool_result", content: words }] });

/** One reply of the model is one message, however many items it has. */
const merged = (messages) =>
  messages.filter((each, at) => each.role !== "assistant" || messages[at - 1]?.role !== "assistant");

/** OpenAI's Responses, for Codex. */
const responses = {
  fits: (url) => url.endsWith("/responses"),
  read: (asked) => ({
    ...asked,
    tools: asked.tools?.flatMap(
      (tool) => tool.tools?.map((each) => ({ ...each, namespace: tool.name })) ?? [tool],
    ),
    messages: merged(
      asked.input.map((item) =>
        item.type?.endsWith("_output")
          ? outcome(text(item.output))
          : said(item.role ?? "assistant", text(item.content)),
      ),
    ),
  }),
  *write(block, id, asked) {
    const item = block.name
      ? {
          type: "function_call",
          call_id: `call_${id}`,
          name: block.name,
          namespace: asked.tools.find((tool) => tool.name === block.name)?.namespace,
          arguments: JSON.stringify(block.input),
        }
      : { type: "message", id: `msg_${id}`, role: "assistant", content: [] };
    if (!block.name) {
      yield { type: "response.output_item.added", item };
      yield { type: "response.output_text.delta", delta: block.text };
      item.content.push({ type: "output_text", text: block.text });
    }
    yield { type: "response.output_item.done", item };
  },
  end: (id) => ({
    type: "response.completed",
    response: { id: `resp_${id}`, usage: { input_tokens: 100, output_tokens: 20, total_tokens: 120 } },
  }),
};

const gemini = {
  fits: (url) => url.includes(":streamGenerateContent"),
  read: (asked, url) => ({
    ...asked,
    model: /models\/([^:]+)/.exec(url)[1],
    tools: asked.tools?.flatMap((tool) => tool.functionDeclarations ?? []),
    messages: merged(
      asked.contents.flatMap(({ role, parts }) =>
        parts.map(({ text: words, functionResponse: result }) =>
          result
            ? outcome(Object.values(result.response).join("\n"))
            : said(role === "model" ? "assistant" : role, words ?? ""),
        ),
      ),
    ),
  }),
  *write({ name, input, text: words }) {
    const part = name ? { functionCall: { name, args: input } } : { text: words };
    yield { candidates: [{ content: { role: "model", parts: [part] } }] };
  },
  end: () => ({
    candidates: [{ content: { role: "model", parts: [] }, finishReason: "STOP" }],
    usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 20, totalTokenCount: 120 },
  }),
};

/** OpenAI's Chat Completions, for Copilot and Qwen Code. */
const completions = {
  fits: (url) => url.endsWith("/chat/completions"),
  read: (asked) => ({
    ...asked,
    tools: asked.tools?.map((tool) => tool.function ?? tool),
    messages: asked.messages.map(({ role, content }) =>
      role === "tool" ? outcome(text(content)) : said(role, text(content)),
    ),
  }),
  *write({ name, input, text: content }, id) {
    const call = { name, arguments: JSON.stringify(input) };
    const calls = [{ index: 0, id: `call_${id}`, type: "function", function: call }];
    const delta = name ? { tool_calls: calls } : { content };
    yield { id: "c", choices: [{ index: 0, delta: { role: "assistant", ...delta } }] };
  },
  end: (id, hasCalls) => ({
    id: "c",
    choices: [{ index: 0, delta: {}, finish_reason: hasCalls ? "tool_calls" : "stop" }],
    usage: { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 },
  }),
};

export const dialectFor = (url) => [responses, gemini, completions].find((each) => each.fits(url));
