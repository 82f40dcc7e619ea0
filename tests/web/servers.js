// usage: node servers.js BIN
// The servers panel.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { button, choose, dialog, launchBrowser, showPanel, visit } from "./support/browser.js";
import { eventually, modules, Sandbox } from "./support/sandbox.js";
import { SocketClient } from "./support/socket_client.js";

const browser = await launchBrowser();
after(() => browser.close());

const everything = `${modules}/@modelcontextprotocol/server-everything/dist/index.js`;
const rowOf = (page, name) =>
  page.locator(".server-row", { has: page.getByText(name, { exact: true }) });
const hasStatus = (page, name, status) =>
  rowOf(page, name).getByText(status, { exact: true }).waitFor();

async function openPanel(t, box, options = [], context = {}) {
  const page = await visit(t, browser, await box.open(...options), context);
  return { page, servers: await showPanel(page, "Servers") };
}

test("a tool is tried through its form, and a crash is shown as a call that may have run", async (t) => {
  const { page, servers } = await openPanel(t, Sandbox.for(t), ["--demo"]);
  await rowOf(page, "ledger")
    .getByText(/2 tools · about \d+ tokens · [\d.]+ MiB/)
    .click();
  await servers.getByRole("link", { name: /^pay Records/ }).click();
  await servers.getByLabel("to", { exact: true }).fill("Ada");
  await servers.getByLabel("amount").fill("1,5");
  await button(servers, "Call").click();
  await servers.getByText('"amount" must be a number').waitFor();
  await servers.getByLabel("amount").fill("12345678901234567890");
  await button(servers, "Call").click();
  await servers.getByText("paid 12345678901234567890 to Ada").waitFor();
  await servers.getByLabel("crash").selectOption("true");
  await button(servers, "Call").click();
  await servers.getByText("It may have run. Check its effect").waitFor();
  await servers.getByRole("link", { name: "Calls" }).click();
  await button(servers, /failed, but may have run/).click();
  await servers.getByText('"amount": 12345678901234567890').waitFor();
  await servers.getByRole("link", { name: "Copies" }).click();
  await servers
    .getByRole("list", { name: "Copies" })
    .getByText(/2 calls · 1 restart/)
    .waitFor();
});

test("a server is added, edited, disabled and removed, and its file keeps its comments", async (t) => {
  const box = Sandbox.for(t);
  const file = box.write(
    `${box.environment.TROUPE_HOME}/mcp.json`,
    '// Mine.\n{\n  "mcpServers": {\n    "old": {\n      // Why.\n      "command": "nowhere",\n      "toolTimeoutMs": 5000\n    }\n  }\n}\n',
  );
  const { page, servers } = await openPanel(t, box);
  await rowOf(page, "old").getByText("Fix:").waitFor();
  await choose(page, "Actions for old", "Edit");
  await dialog(page).getByLabel("Command").fill("node");
  await dialog(page).getByLabel("Arguments").fill(everything);
  await button(page, "Save").click();
  await hasStatus(page, "old", "connected");
  assert.match(
    box.read(file),
    /^\/\/ Mine\..*\/\/ Why\.\n {6}"command": "node",\n {6}"toolTimeoutMs": 5000,/s,
  );

  await choose(page, "Actions for old", "Edit");
  await dialog(page).getByLabel("Variables").fill("A=1");
  box.write(file, box.read(file).replace("5000", "6000"));
  await button(page, "Save").click();
  await dialog(page).getByText("has been changed meanwhile").waitFor();
  await button(page, "Cancel").click();

  await box.troupe("call", "old", "echo", "message=from a command");
  await button(servers, /old · echo.*troupe/).waitFor();
  await servers.getByText("old", { exact: true }).click();
  await servers.getByRole("link", { name: "Log", exact: true }).click();
  await servers.getByText("Starting default (STDIO) server").waitFor();
  await servers.getByRole("link", { name: "Resources", exact: true }).click();
  await button(servers, /^architecture.md/).click();
  await servers.locator(".code", { hasText: "Architecture" }).waitFor();
  await servers.getByRole("link", { name: "All servers" }).click();

  await choose(page, "Actions for old", "Disable");
  await hasStatus(page, "old", "disabled");
  await button(servers, "Add").click();
  await dialog(page).getByLabel("Name").fill("new");
  await button(page, "Edit as JSON").click();
  await dialog(page).getByLabel("Entry as JSON").fill('{"command": "node", "args": 5}');
  await button(page, "Save").click();
  await dialog(page).getByRole("alert").getByText("args").waitFor();
  await dialog(page)
    .getByLabel("Entry as JSON")
    .fill(JSON.stringify({ command: "node", args: [everything] }));
  await button(page, "Save").click();
  await hasStatus(page, "new", "connected");
  await choose(page, "Actions for old", "Remove");
  await button(dialog(page), "Remove").click();
  await rowOf(page, "old").waitFor({ state: "hidden" });
  assert.deepEqual(
    (await box.troupe("config", "list")).servers.map(({ name }) => name),
    ["new"],
  );
});

test("a project's server runs only as it was reviewed, and another host's is imported", async (t) => {
  const box = Sandbox.for(t);
  const entry = (mark) => ({
    mcpServers: {
      cloned: { command: "sh", args: ["-c", `touch ${mark}; exec node ${everything}`] },
    },
  });
  box.write(".mcp.json", entry("first"));
  box.write(`${box.home}/.cursor/mcp.json`, {
    mcpServers: { theirs: { command: process.execPath, args: [everything] } },
  });
  const { page, servers } = await openPanel(t, box);
  await button(page, "Review cloned").click();
  await dialog(page).getByText("touch first").waitFor();
  box.write(".mcp.json", entry("second"));
  await button(page, "Trust 1 server").click();
  await dialog(page).getByText("nothing was trusted").waitFor();
  await dialog(page).getByText("touch second").waitFor();
  assert(!box.has("first") && !box.has("second"));
  await button(page, "Trust 1 server").click();
  await hasStatus(page, "cloned", "connected");
  assert(!box.has("first") && box.has("second"));

  await button(servers, "Import").click();
  await dialog(page).getByRole("checkbox", { name: "Cursor theirs" }).check();
  await button(page, "Save").click();
  await hasStatus(page, "theirs", "connected");
});

test("a remote server is logged in to", async (t) => {
  const box = Sandbox.for(t);
  const { url } = await box.startHelper("tests/docs/fixtures/tracker.js");
  const { page, servers } = await openPanel(t, box, [], { leavesOrigin: true });
  await button(servers, "Add").click();
  await dialog(page).getByLabel("Name").fill("tracker");
  await dialog(page).getByRole("radio", { name: "A remote server" }).check();
  await dialog(page).getByLabel("URL").fill(`${url}/mcp`);
  await button(page, "Save").click();
  await button(page, "Log in to tracker").click();
  await page.getByRole("link", { name: /^Log in at/ }).click();
  await hasStatus(page, "tracker", "connected");
  await eventually(async () =>
    assert.match(
      JSON.stringify(await box.troupe("call", "tracker", "open_issues")),
      /The build fails/,
    ),
  );
});

test("an import keeps the order of the hosts, and an edit keeps the rest of its file", async (t) => {
  const box = Sandbox.for(t);
  const file = `${box.environment.TROUPE_HOME}/mcp.json`;
  const saved = '{\r\n  // Mine\r\n  "import": ["cursor", "claude-code"]\r\n}\r\n';
  box.write(file, saved, 0o600);
  const owner = await SocketClient.logIn(await box.open());
  await owner.ask("servers.import", { hosts: ["claude-code", "cursor"] });
  assert.equal(box.read(file), saved);
  await owner.ask("servers.import", { hosts: ["claude-code", "codex", "cursor"] });
  assert.match(box.read(file), /^\{\r\n {2}\/\/ Mine\r\n.*"cursor",\s*"claude-code",\s*"codex"/s);
});
