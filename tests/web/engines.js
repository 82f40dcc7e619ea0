// usage: node engines.js BIN
// The real Claude Code and OpenCode on the scripted model, with several people at once.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, test } from "node:test";

import {
  button,
  checkAccessibility,
  choose,
  dialog,
  invite,
  launchBrowser,
  promptBox,
  send,
  showPanel,
  transcript,
  turnsEnded,
  visit,
} from "./support/browser.js";
import { eventually, Sandbox, scripted } from "./support/sandbox.js";

const browser = await launchBrowser();
after(() => browser.close());

const pixel =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

async function openWith(t, engine) {
  const box = Sandbox.for(t);
  await box.addEngines();
  const page = await visit(t, browser, await box.open(), {
    viewport: { width: 1440, height: 2400 },
  });
  await choose(page, /^Engine/, engine);
  return { box, page };
}

for (const engine of ["Claude Code", "OpenCode"])
  test(`${engine}: an owner, a member and a viewer share a chat`, async (t) => {
    const { box, page } = await openWith(t, engine);
    const member = await visit(t, browser, await invite(page, "Max", "Member"), {
      viewport: { width: 1440, height: 2400 },
    });
    const viewer = await visit(t, browser, await invite(page, "Vera", "Viewer"), {
      viewport: { width: 1440, height: 2400 },
    });
    const file = `${box.project}/a.txt`;
    await send(
      page,
      scripted(
        "Write it",
        [
          { think: "Pondering." },
          { tool: "Write", input: { file_path: file, content: "alpha\n" } },
        ],
        [
          {
            agent: [[{ tool: "Read", input: { file_path: file } }], [{ text: "It has one word." }]],
          },
        ],
        [{ text: "All **done** so far ", hold: "end" }],
      ),
    );
    for (const guest of [member, viewer])
      await guest.getByRole("link", { name: /^Write it/ }).click();
    await viewer.getByText("A member or the owner can answer this.").waitFor();
    await member.locator(".request .diff-line.added", { hasText: "alpha" }).waitFor();
    await checkAccessibility(member, "a request");
    await button(member, "Allow").click();
    for (const each of [page, viewer]) {
      await transcript(each).getByText("Allowed by Max").waitFor();
      await transcript(each).locator("strong", { hasText: "done" }).waitFor();
    }
    await send(
      member,
      scripted(
        "Run it",
        [{ tool: "Bash", input: { command: "echo beta >> a.txt; cat a.txt", description: "Add" } }],
        [{ text: "Ran." }],
      ),
    );
    await page.getByText("Queued by Max").waitFor();
    box.release("end");
    await button(page, "Allow").click();
    await turnsEnded(viewer, 2);
    assert.equal(box.read("a.txt"), "alpha\nbeta\n");
    assert.deepEqual(await transcript(viewer).locator(".prompt-head strong").allTextContents(), [
      "grace",
      "Max",
    ]);
    assert.equal(await promptBox(viewer).count(), 0);

    assert.equal(await transcript(viewer).getByText("Pondering.", { exact: true }).count(), 0);
    for (const row of [/^Reasoning/, /^Sub-agent/, /^Run/])
      await button(transcript(viewer), row).click();
    await transcript(viewer).getByText("Pondering.", { exact: true }).waitFor();
    await button(
      viewer.getByRole("group", { name: "The sub-agent's steps" }),
      /^Read a.txt/,
    ).waitFor();
    await transcript(viewer).locator(".call-output", { hasText: "alpha\nbeta" }).waitFor();
    assert.match(
      await viewer
        .getByTitle("What this chat has cost")
        .or(viewer.locator(".turn-figures").last())
        .first()
        .textContent(),
      /\$\d|tokens in/,
    );
    await checkAccessibility(viewer, "a transcript");

    await send(member, "/undo");
    await button(dialog(member), "Restore").click();
    await transcript(page).getByText("Max restored the state after turn 1").waitFor();
    assert.equal(box.read("a.txt"), "alpha\n");
    await send(
      page,
      scripted(
        "Which?",
        [
          {
            tool: "AskUserQuestion",
            input: {
              questions: [
                {
                  question: "Which tea?",
                  header: "Tea",
                  multiSelect: false,
                  options: [
                    { label: "Green", description: "Fresh" },
                    { label: "Black", description: "Strong" },
                  ],
                },
              ],
            },
          },
        ],
        [{ say: "results" }, { say: "prompts" }],
      ),
    );
    await member.getByRole("radio", { name: "Black" }).check();
    await button(member, "Answer").click();
    await transcript(page)
      .getByText(/^results: .*Black/)
      .waitFor();
    await transcript(page).getByText("prompts: Write it, Which?").waitFor();
  });

test("attachments arrive by paste and by drop, and the model is the chosen one", async (t) => {
  const { page } = await openWith(t, "Claude Code");
  const give = (type, name, mimeType, data) =>
    promptBox(page).evaluate(
      (box, [kind, fileName, fileType, base64]) => {
        const files = new DataTransfer();
        files.items.add(
          new File([Uint8Array.from(atob(base64), (each) => each.charCodeAt(0))], fileName, {
            type: fileType,
          }),
        );
        const options = {
          bubbles: true,
          cancelable: true,
          clipboardData: files,
          dataTransfer: files,
        };
        box.dispatchEvent(
          kind === "paste" ? new ClipboardEvent(kind, options) : new DragEvent(kind, options),
        );
      },
      [type, name, mimeType, data],
    );
  await give("paste", "shot.png", "image/png", pixel);
  await button(page, "Remove shot.png").waitFor();
  await give("drop", "notes.txt", "", Buffer.from("\ufeffnotes", "utf16le").toString("base64"));
  await button(page, "Remove notes.txt").waitFor();
  await give("drop", "a.out", "", "AAEC");
  await page.getByText('"a.out" cannot be attached').waitFor();
  await button(page, /^Model/).click();
  await page.getByRole("menuitemradio", { name: /haiku/i }).first().click();
  await send(page, scripted("Look", [{ say: "attachments" }, { say: "model" }]));
  await transcript(page).getByText("attachments: image/png, text/plain").waitFor();
  await transcript(page)
    .getByText(/^model: .*haiku/)
    .waitFor();
  await transcript(page).getByRole("img", { name: "Image" }).waitFor();
});

test("nothing that a model says runs or loads anything", async (t) => {
  const { page } = await openWith(t, "Claude Code");
  const hostile = [
    '<img src="http://127.0.0.1:9/a" onerror="window.hit=1">',
    "<script>window.hit=1</script>",
    "![x](http://127.0.0.1:9/b)",
    "[run](javascript:window.hit=1) [file](file:///etc/passwd)",
    "<style>@import 'http://127.0.0.1:9/c'</style>",
    '<iframe src="/"></iframe>',
    `${"> ".repeat(3000)}deep`,
    "The end.",
  ];
  await send(
    page,
    scripted("<b>Hi</b>", [
      ...hostile.map((text) => ({ text })),
      { tool: "Bash", input: { command: "touch a\u202eb" } },
    ]),
  );
  await page.locator(".request").getByText("\\u202e").first().waitFor();
  await transcript(page).getByText("<script>window.hit=1</script>", { exact: true }).waitFor();
  assert.equal(await transcript(page).locator("img, script, style, iframe, b").count(), 0);
  assert.deepEqual(
    await transcript(page)
      .locator("a")
      .evaluateAll((links) => links.map((link) => link.href)),
    ["http://127.0.0.1:9/b"],
  );
  assert.equal(await page.evaluate(() => window.hit), undefined);
});

test("an account is added, logged in, used and removed", async (t) => {
  const { box, page } = await openWith(t, "OpenCode");
  const accounts = await showPanel(page, "Accounts");
  // Each real login needs the internet from here on.
  for (const [engine, asksFor] of [
    ["Claude Code", /oauth\/authorize|Paste code/],
    ["OpenCode", /provider/i],
  ]) {
    await button(accounts.getByRole("group", { name: engine }), "Add an account").click();
    await dialog(page).getByRole("textbox").fill("trial");
    await button(dialog(page), "Log in").click();
    await dialog(page).locator(".xterm-rows").getByText(asksFor).first().waitFor();
    await button(dialog(page), "Cancel").click();
  }
  // This stand-in asks as Claude Code does, and saves a key where that would.
  const real = fs.readlinkSync(`${box.bin}/claude`);
  fs.rmSync(`${box.bin}/claude`);
  box.write(
    `${box.bin}/claude`,
    `#!/bin/bash\n[ "$1" = auth ] || exec ${real} "$@"\nread -rp "Paste code: " key\necho "{\\"env\\": {\\"ANTHROPIC_API_KEY\\": \\"$key\\", \\"ANTHROPIC_BASE_URL\\": \\"${box.environment.ANTHROPIC_BASE_URL}\\"}}" > "$CLAUDE_CONFIG_DIR/settings.json"`,
    0o700,
  );
  await button(page, "Log in to Claude Code as trial").click();
  await dialog(page).getByText("Paste code:").waitFor();
  await page.keyboard.type("made-up-trial\n");
  await button(dialog(page), "Done").click();
  await accounts.getByText("Logged in", { exact: true }).waitFor();
  await choose(page, /^Engine/, "Claude Code");
  await send(page, scripted("Who pays?", [{ say: "key" }]));
  await transcript(page).getByText("key: made-up", { exact: true }).waitFor();
  await choose(page, "Actions for trial of Claude Code", "Switch this chat to it");
  await send(page, scripted("And now?", [{ say: "key" }, { text: "Held ", hold: "end" }]));
  await transcript(page).getByText("key: made-up-trial").waitFor();
  await choose(page, "Actions for trial of Claude Code", "Remove");
  await button(dialog(page), "Remove").click();
  await dialog(page).getByText("in the middle of a turn").waitFor();
  box.release("end");
  await turnsEnded(page, 2);
  await button(dialog(page), "Remove").click();
  await dialog(page).waitFor({ state: "hidden" });
  await eventually(() => assert(!box.has(`${box.environment.TROUPE_HOME}/accounts/claude/trial`)));
});
