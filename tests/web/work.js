// usage: node work.js BIN
// One whole piece of work, from an agent's edit to the push.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import {
  button,
  choose,
  dialog,
  launchBrowser,
  panel,
  promptBox,
  send,
  showPanel,
  transcript,
  turnsEnded,
  visit,
} from "./support/browser.js";
import { makeRepository, numberedLines, pageServer, trustFolder } from "./support/projects.js";
import { eventually, Sandbox, scripted } from "./support/sandbox.js";

const browser = await launchBrowser();
after(() => browser.close());

const pageWith = (label, footer) =>
  `<title>Shop</title>\n<button onclick="document.title = this.innerText = 'Ordered'">${label}</button>\n<!--\n${numberedLines(12)}-->\n<p>${footer}</p>\n`;

test("an agent edits a page and tries it, and a person commits, merges and pushes", async (t) => {
  const box = Sandbox.for(t);
  await box.addEngines();
  const git = makeRepository(box, {
    "index.html": pageWith("Buy", "Footer"),
    "serve.js": pageServer,
  });
  git("init", "--bare", "../remote");
  git("remote", "add", "origin", "../remote");
  git("switch", "--create", "other");
  box.write("index.html", pageWith("Purchase", "Footer"));
  git("commit", "-am", "Say purchase");
  git("switch", "--create", "wording", "main");
  await trustFolder(box);
  const page = await visit(t, browser, await box.open(), {
    viewport: { width: 1440, height: 1600 },
  });
  const file_path = `${box.project}/index.html`;
  await choose(page, /^Engine/, "Claude Code");
  await send(
    page,
    scripted(
      "Reword it",
      [{ tool: "Read", input: { file_path } }],
      [{ tool: "Write", input: { file_path, content: pageWith("Order tea", "Draft") } }],
      [{ text: "Done." }],
    ),
  );
  await button(page, "Allow").click();
  await turnsEnded(page, 1);

  const terminal = await showPanel(page, "Terminal");
  await button(terminal, "New terminal").click();
  await terminal.getByText("project").waitFor();
  await page.keyboard.type("node serve.js\n");
  const preview = await showPanel(page, "Preview");
  await button(preview, /^localhost:\d+ /).click();
  await button(preview, "Shop").waitFor();
  const tool = (name, input) => [{ tool: `mcp__preview__${name}`, input }];
  await send(
    page,
    scripted("Try it", tool("click", { selector: "button" }), tool("read", {}), [
      { say: "results" },
    ]),
  );
  for (const name of ["click", "read"]) {
    await page.locator(".request", { hasText: name }).waitFor();
    await button(page, "Allow").click();
  }
  await turnsEnded(page, 2);
  await transcript(page)
    .locator(".markdown", { hasText: 'button "Ordered": body > button' })
    .waitFor();
  await button(preview, "Ordered").waitFor();

  const changes = await showPanel(page, "Git");
  await button(changes, /^M index.html|^modified index.html/).click();
  await button(changes, /^Comment on added line/)
    .last()
    .click();
  await dialog(page).getByLabel("Comment").fill("Not yet");
  await button(page, "Add to the prompt").click();
  await eventually(async () =>
    assert.equal(
      await promptBox(page).inputValue(),
      "index.html, line 17:\n> <p>Draft</p>\n\nNot yet",
    ),
  );
  await button(changes, "Stage hunk").first().click();
  await panel(page, "Staged").waitFor();
  await changes.getByLabel("Commit message").fill("Say order");
  await button(changes, "Commit").click();
  await panel(page, "Staged").waitFor({ state: "detached" });
  assert.equal(git("show", "HEAD:index.html"), pageWith("Order tea", "Footer"));
  await button(changes, "Discard index.html").click();
  await changes.getByText("Nothing has changed").waitFor();

  await changes.getByRole("link", { name: "Branches" }).click();
  await choose(changes, "Actions for other", "Merge into wording");
  await changes.getByText("CONFLICT (content)").waitFor();
  await button(changes, "Resolve index.html").click();
  await button(page, "Keep the upper").click();
  await button(page, "Save and mark as resolved").click();
  await page.getByText("Marked as resolved.").waitFor();
  await showPanel(page, "Git");
  await button(changes, "Continue the merge").click();
  await changes.getByLabel("Commit message").waitFor();
  await button(changes, "Push").click();
  await page.getByText("Pushed.").waitFor();
  assert.equal(
    git("-C", "../remote", "show", "wording:index.html"),
    pageWith("Order tea", "Footer"),
  );
  assert.equal(git("-C", "../remote", "log", "--format=%s", "-1", "wording^2"), "Say purchase\n");
});
