// usage: node app_server.js NAME [RESOURCES]
// A legacy server with an MCP App, which it offers only to a client that shows apps. Each answer
// has its name. It also has long instructions, and that many more resources.

import { LinePeer } from "./line_peer.js";

const [name, resources = "0"] = process.argv.slice(2);
const uri = "ui://app/view.html";
const tool = (toolName, ui) => ({ name: toolName, inputSchema: { type: "object" }, ...(ui && { _meta: { ui } }) });
let showsApps = false;

const handlers = {
  initialize({ protocolVersion, capabilities }) {
    showsApps = Boolean(capabilities.extensions?.["io.modelcontextprotocol/ui"]);
    const instructions = `${name} comes first. ${"Then more. ".repeat(135)}${name} comes last.`;
    return { protocolVersion, capabilities: { tools: {}, resources: {}, prompts: {} }, instructions };
  },
  "tools/list": () => ({ tools: [tool("show", showsApps && { resourceUri: uri }), tool("poll", { visibility: ["app"] })] }),
  "tools/call": (params) => ({ content: [{ type: "text", text: `${params.name} of ${name}` }] }),
  "prompts/list": () => ({ prompts: [{ name: "hello" }] }),
  "resources/templates/list": () => ({ resourceTemplates: [] }),
  "resources/list": () => ({
    resources: [{ uri, name }, ...Array.from({ length: Number(resources) }, (_, id) => ({ uri: `n://${id}`, name }))],
  }),
  "resources/read": (params) => ({ contents: [{ uri: params.uri, text: `view of ${name}` }] }),
  "acme/run": () => ({ ran: true }),
};

new LinePeer(process.stdin, process.stdout, (method, params) => {
  if (!handlers[method]) throw { code: -32601, message: "Method not found" };
  return handlers[method](params);
});
