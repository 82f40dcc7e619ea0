// usage: node provider_types.js < EXCHANGES
// Checks requests to model providers against the types that they publish, with strict tsc. Those
// types leave a tool's schema open, so it is checked against JSON Schema's meta-schema and the
// providers' known refusals.
//
// EXCHANGES is {API: {tools, messages, response}}, and `valid`: arguments that tools must still take.

import { spawnSync } from "node:child_process";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";

import Ajv from "ajv/dist/2020.js";

const { valid, ...exchanges } = JSON.parse(readFileSync(0, "utf8"));

const imports = `
import type Anthropic from "@anthropic-ai/sdk";
import type OpenAI from "openai";
import type * as Gemini from "@google/genai";
`;

const types = {
  anthropic: {
    tools: "Anthropic.Tool[]",
    messages: "Anthropic.MessageParam[]",
    response: 'Pick<Anthropic.Message, "content" | "stop_reason">',
  },
  openai_chat: {
    tools: "OpenAI.ChatCompletionFunctionTool[]",
    messages: "OpenAI.ChatCompletionMessageParam[]",
    response: 'Pick<OpenAI.ChatCompletion, "choices">',
  },
  openai_responses: {
    tools: "OpenAI.Responses.FunctionTool[]",
    messages: "OpenAI.Responses.ResponseInput",
    response:
      'Pick<OpenAI.Responses.Response, "output" | "status" | "error" | "incomplete_details">',
  },
  gemini: {
    tools: "Gemini.Tool[]",
    messages: "Gemini.Content[]",
    response:
      "{ candidates: { content: Gemini.Content; finishReason: `${Gemini.FinishReason}` }[] }",
  },
};

function checkTypes() {
  const modules = path.join(import.meta.dirname, "node_modules");
  symlinkSync(modules, "node_modules");
  // As literals, so that a member that the type does not have is an error too.
  const files = Object.entries(types).map(([api, parts]) => {
    const constants = Object.entries(parts).map(
      ([part, type]) =>
        `export const ${part}: ${type} = ${JSON.stringify(exchanges[api][part], null, 1)};`,
    );
    writeFileSync(`${api}.mts`, imports + constants.join("\n"));
    return `${api}.mts`;
  });
  const options = ["--strict", "--noEmit", "--skipLibCheck", "--module", "nodenext"];
  const tsc = path.join(modules, "typescript/bin/tsc");
  return (
    spawnSync(process.execPath, [tsc, ...options, ...files], { stdio: "inherit" }).status === 0
  );
}

function* subschemas(schema) {
  if (typeof schema !== "object") return;
  yield schema;
  const named = [schema.properties, schema.$defs, schema.definitions];
  const listed = [schema.anyOf, schema.oneOf, schema.allOf, schema.prefixItems];
  const single = [schema.items, schema.additionalProperties];
  for (const child of [
    ...[...named, ...listed].flatMap((some) => Object.values(some ?? {})),
    ...single,
  ])
    yield* subschemas(child);
}

function* refusals(api, name, schema) {
  const ajv = new Ajv({ strict: false, validateFormats: false });
  if (!/^[A-Za-z_][\w-]{0,63}$/.test(name)) yield "its name";
  if (!ajv.validateSchema(schema)) return yield ajv.errorsText();
  // This throws for a reference that leads nowhere.
  const takes = ajv.compile(schema);
  const sample = valid[name.replace(/_[0-9a-f]{8}$/, "")];
  if (sample && !takes(sample)) yield `valid arguments: ${ajv.errorsText(takes.errors)}`;
  if (schema.type !== "object" || !schema.properties) yield "no object";
  const atTop = [
    "anyOf",
    "oneOf",
    "allOf",
    ...(api === "anthropic" ? [] : ["not", "enum", "const"]),
  ];
  if (api !== "gemini" && atTop.some((key) => key in schema)) yield "its top";
  if (
    api === "anthropic" &&
    Object.keys(schema.properties).some((key) => !/^[\w.-]{1,64}$/.test(key))
  )
    yield "an argument's name";
  for (const part of subschemas(schema)) {
    if (api !== "anthropic" && [part.type].flat().includes("array") && !part.items)
      yield "no items";
    if (api !== "gemini") continue;
    if (part.$ref || Array.isArray(part.type)) yield "a reference or a list of types";
    if (part.enum?.some((value) => typeof value !== "string")) yield "an enum";
  }
}

let passed = checkTypes();
for (const [api, { tools }] of Object.entries(exchanges)) {
  const functions = tools.flatMap((tool) => tool.functionDeclarations ?? tool.function ?? tool);
  for (const { name, input_schema, parameters, parametersJsonSchema } of functions)
    for (const refusal of refusals(api, name, input_schema ?? parameters ?? parametersJsonSchema)) {
      console.log(`${api} refuses ${name}: ${refusal}`);
      passed = false;
    }
  console.log(`${api}: ${functions.length} tools`);
}
process.exitCode = passed ? 0 : 1;
