// usage: node chats.js BIN
// The chat panel and the frame, on the demo's engine.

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
import { eventually, Sandbox } from "./support/sandbox.js";
import { SocketClient } from "./support/socket_client.js";

const browser = await launchBrowser();
after(() => browser.close());

async function openDemo(t) {
  const box = Sandbox.for(t);
  return { box, page: await visit(t, browser, await box.open("--demo")) };
}

test("a turn is undone and redone, and a conflict is shown before it is overwritten", async (t) => {
  const { box, page } = await openDemo(t);
  await button(page, "Fix the total").click();
  await button(page, "Allow").click();
  await turnsEnded(page, 1);
  await transcript(page).getByText("scripted engine").first().waitFor();
  const fixed = box.read("cart.js");
  assert.match(fixed, /quantity/);
  await page.getByRole("link", { name: "Review" }).click();
  await panel(page, "History").locator(".diff-line.added", { hasText: "item.quantity" }).waitFor();

  box.write("cart.js", `${fixed}// Mine.\n`);
  await button(transcript(page), "Undo").click();
  await dialog(page).getByText("Conflict:").waitFor();
  // The plan that was shown is no longer the plan.
  box.write("cart.js", `${fixed}// Mine, again.\n`);
  await button(page, "Overwrite and restore").click();
  await dialog(page).getByRole("alert").waitFor();
  assert.match(box.read("cart.js"), /again/);
  await button(page, "Cancel").click();
  await send(page, "/undo");
  await button(page, "Overwrite and restore").click();
  await transcript(page).getByText("grace restored the start of the chat").waitFor();
  await transcript(page).getByText("This turn was undone").waitFor({ state: "attached" });
  assert.doesNotMatch(box.read("cart.js"), /quantity/);
  await button(page, "Undo restore 1").click();
  await button(dialog(page), "Restore").click();
  await transcript(page).getByText("grace restored the state after turn 1").waitFor();
  assert.equal(box.read("cart.js"), `${fixed}// Mine, again.\n`);
});

test("prompts queue, and one of them or the turn can be cancelled", async (t) => {
  const { page } = await openDemo(t);
  await send(page, "Ask me something");
  await page.getByRole("radio", { name: "Oolong" }).waitFor();
  await send(page, "second");
  await send(page, "third");
  await button(page, 'Cancel "second"').click();
  await page
    .getByRole("list", { name: "Queued prompts" })
    .getByText("second")
    .waitFor({ state: "hidden" });
  await page.getByRole("radio", { name: "Oolong" }).check();
  await button(page, "Answer").click();
  await transcript(page).getByText("You chose Oolong.").waitFor();
  await turnsEnded(page, 3);
  assert.equal(await transcript(page).getByText("Cancelled.").count(), 1);
  await send(page, "Pay Ada");
  await button(page, "Allow").waitFor();
  await button(page, "Stop").click();
  await button(page, "Allow").waitFor({ state: "hidden" });
  await transcript(page).getByText("Cancelled.").nth(1).waitFor();
});

test("Enter in the reason denies, and an answer can be remembered and forgotten", async (t) => {
  const { page } = await openDemo(t);
  await send(page, "Pay Ada");
  await page.getByLabel("Why not").fill("Not today");
  await page.getByLabel("Why not").press("Enter");
  await transcript(page).getByText("Denied by grace").waitFor();
  await send(page, "Pay Ada");
  await choose(page, /^Remember for this project/, "Always allow this call");
  await turnsEnded(page, 2);
  await send(page, "Pay Ada");
  await transcript(page).getByText("Allowed by a remembered answer").waitFor();
  await button(await showPanel(page, "Accounts"), "Ask again for mcp__ledger__pay").click();
  await page.getByText('Nothing. Choose "Always"').waitFor();
});

test("files and commands are completed, and a draft outlasts the page", async (t) => {
  const { box, page } = await openDemo(t);
  box.write("docs/my notes.md", "");
  box.write("node_modules/notes.js", "");
  await promptBox(page).pressSequentially("See @note");
  await page.getByRole("option").nth(1).waitFor({ state: "detached" });
  await page.getByRole("option", { name: "docs/my notes.md" }).waitFor();
  await promptBox(page).press("Enter");
  await page.reload();
  assert.equal(await promptBox(page).inputValue(), 'See @"docs/my notes.md" ');
  await send(page, "Hello");
  await turnsEnded(page, 1);
  await promptBox(page).pressSequentially("/ren");
  await promptBox(page).press("Tab");
  await promptBox(page).pressSequentially("Greeting\n");
  await page.getByRole("heading", { name: "Greeting" }).waitFor();
  await send(page, "/mode plan");
  await button(page, "Mode: Plan").waitFor();
});

test("a chat in the background says when it waits and ends", async (t) => {
  const { page } = await openDemo(t);
  await send(page, "Fix the total");
  await transcript(page).waitFor();
  await page.keyboard.press("Alt+n");
  const notifications = page.getByRole("status", { name: "Notifications" });
  await notifications.getByText('"Fix the total" is waiting for an answer.').waitFor();
  await page.waitForFunction(() => document.title.startsWith("(1)"));
  await button(notifications, "Open").click();
  await button(page, "Allow").click();
  await page.keyboard.press("Alt+n");
  await notifications.getByText('"Fix the total" has finished.').waitFor();
  await page.getByRole("link", { name: "Fix the total Done" }).waitFor();
});

test("the keyboard reaches the palette, panels and search, and each view has an address", async (t) => {
  const { page } = await openDemo(t);
  await send(page, "Hello there");
  await turnsEnded(page, 1);
  const run = async (words) => {
    await page.keyboard.press("Control+k");
    await page.getByRole("combobox").fill(words);
    await page.keyboard.press("Enter");
  };
  await run("fork");
  await page
    .getByRole("link", { name: /^Hello there/ })
    .nth(1)
    .waitFor();
  await run("show hist");
  const width = async () => (await panel(page, "History").boundingBox()).width;
  const before = await width();
  await page.getByRole("separator").press("ArrowLeft");
  assert((await width()) > before);
  await run("dark");
  await page.reload();
  await panel(page, "History").getByText("The start of the chat").waitFor();
  assert((await width()) > before);
  assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
  await page.goBack();
  await panel(page, "History").waitFor({ state: "hidden" });
  await page.getByRole("searchbox").fill("nowhere");
  await page.getByText("No chat has all of those words.").waitFor();
  await page.getByRole("searchbox").fill("fixed scripts");
  await page
    .getByRole("link", { name: /^Hello there/ })
    .nth(1)
    .waitFor();
  await run("delete");
  await button(dialog(page), "Delete").click();
  await page.getByRole("heading", { name: "New chat" }).waitFor();
  await page.goto(`${page.url()}&chat=missing`);
  await page.getByText("There is no such chat").waitFor();
});

test("a long chat opens at its end, and scrolls back to its start with nothing missing", async (t) => {
  const box = Sandbox.for(t);
  const chat = await (await SocketClient.logIn(await box.open("--demo"))).runTurn("stream 16400");
  const page = await visit(t, browser, (await box.open("--demo")).replace("#", `&chat=${chat}#`));
  await transcript(page).getByText("Scripted paragraph 400:").waitFor();
  assert((await page.locator(".chat-row").count()) < 80);
  const seen = await transcript(page).evaluate(async (list) => {
    const numbers = new Set();
    for (; ; list.scrollTop -= 600) {
      list.dispatchEvent(new WheelEvent("wheel", { bubbles: true }));
      await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
      for (const [, number] of list.textContent.matchAll(/paragraph (\d+):/g)) numbers.add(number);
      if (list.querySelector(".prompt")) return numbers.size;
    }
  });
  assert.equal(seen, 400);
  await button(page, "Latest").click();
  await transcript(page).getByText("Scripted paragraph 400:").waitFor();
  await send(page, "stream 20500");
  await transcript(page).getByText("Scripted paragraph 500:").waitFor();
});

test("a chat stays at its end when the list corrects its guess of a row's height", async (t) => {
  const box = Sandbox.for(t);
  const chat = await (await SocketClient.logIn(await box.open("--demo"))).runTurn("stream 4100");
  const page = await visit(t, browser, (await box.open("--demo")).replace("#", `&chat=${chat}#`));
  await transcript(page).getByText("Scripted paragraph 100:").waitFor();
  const distanceFromEnd = await transcript(page).evaluate(async (list) => {
    const frame = () => new Promise(requestAnimationFrame);
    for (let count = 0; count < 60; ++count) await frame();
    await new Promise((resolve) => setTimeout(resolve));
    const content = list.firstElementChild;
    content.style.height = `${content.offsetHeight + 400}px`;
    list.scrollTop -= 100;
    for (let count = 0; count < 3; ++count) await frame();
    return list.scrollHeight - list.scrollTop - list.clientHeight;
  });
  assert(distanceFromEnd < 2, `${distanceFromEnd} pixels from the end`);
  // The same move with no change of layout is the reader's, as when the browser finds a word.
  await eventually(async () => {
    await transcript(page).evaluate((list) => void (list.scrollTop -= 100));
    assert(await button(page, "Latest").isVisible());
  });
});
