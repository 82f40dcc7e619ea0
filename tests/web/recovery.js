// usage: node recovery.js BIN
// A closed page, a cut socket and a restarted daemon lose no message and repeat no prompt.

import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { after, test } from "node:test";

import {
  button,
  choose,
  launchBrowser,
  promptBox,
  send,
  transcript,
  turnsEnded,
  visit,
} from "./support/browser.js";
import { Sandbox } from "./support/sandbox.js";
import { SocketClient } from "./support/socket_client.js";

const browser = await launchBrowser();
after(() => browser.close());

const tall = { viewport: { width: 1200, height: 9000 } };

/** Forwards a port. `cutsAfter` says how many more bytes, in both directions, each socket gets. */
async function proxyFor(t, link) {
  const url = new URL(link);
  const port = Number(url.port);
  const proxy = { cuts: 0, cutsAfter: () => Infinity, sockets: new Set() };
  const server = net.createServer((near) => {
    const far = net.connect(port, "127.0.0.1");
    let left;
    const cut = () => [near, far].forEach((each) => each.destroy());
    proxy.sockets.add(cut);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ])
      from
        .on("error", cut)
        .on("close", () => to.end())
        .on("data", (bytes) => {
          if (bytes.includes("GET /socket ")) left = proxy.cutsAfter();
          if (left < 0) return;
          to.write(bytes.subarray(0, left));
          if (left === undefined || (left -= bytes.length) >= 0) return;
          proxy.cuts++;
          to.end();
          from.destroy();
        });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  proxy.cutAll = () => proxy.sockets.forEach((cut) => cut());
  t.after(() => server.close(proxy.cutAll()));
  url.port = server.address().port;
  return Object.assign(proxy, { link: url.href });
}

/** The prompts and replies as the store has them, and as the page shows them. */
async function compare(box, page) {
  const { chats } = await box.troupe("chat", "list");
  assert.equal(chats.length, 1);
  const messages = (await box.run("troupe", "--json", "chat", "attach", chats[0].id))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const texts = (type) =>
    messages
      .filter((each) => each.type === type)
      .flatMap((each) => each.message.content[0].text ?? []);
  assert.deepEqual(await transcript(page).locator(".prompt > p").allTextContents(), texts("user"));
  assert.deepEqual(
    await transcript(page).locator(".text-row").allTextContents(),
    texts("assistant").map((text) => text.replaceAll("**", "")),
  );
  return { prompts: texts("user"), results: messages.filter((each) => each.type === "result") };
}

for (const seed of [1, 2, 3])
  test(`a socket that is cut at random bytes, with seed ${seed}`, async (t) => {
    const box = Sandbox.for(t);
    const proxy = await proxyFor(t, await box.open("--demo"));
    let state = seed * 7919;
    // Most sockets end within the login and the first requests, and some last for a whole batch.
    proxy.cutsAfter = () => {
      state = (state * 48271) % 2147483647;
      return Math.floor((state / 2147483647) * [3000, 20_000, 300_000][proxy.cuts % 3]);
    };
    const page = await visit(t, browser, proxy.link, tall);
    const prompts = Array.from({ length: 10 }, (_, index) => `stream ${80 + index}`);
    for (const text of prompts) {
      await send(page, text);
      proxy.cutAll();
    }
    await turnsEnded(page, prompts.length);
    const stored = await compare(box, page);
    assert.deepEqual(stored.prompts, prompts);
    assert(stored.results.every((result) => !result.is_error));
    assert(proxy.cuts > 0);
  });

test("a prompt that a closed page could not deliver is sent by the next page", async (t) => {
  const box = Sandbox.for(t);
  const proxy = await proxyFor(t, await box.open("--demo"));
  const page = await visit(t, browser, proxy.link, tall);
  await promptBox(page).waitFor();
  proxy.cutsAfter = () => 0;
  proxy.cutAll();
  await page.getByText("Reconnecting.").waitFor();
  await send(page, "stream 40");
  await send(page, "stream 41");
  const [context, address] = [page.context(), page.url()];
  await page.close();
  proxy.cutsAfter = () => Infinity;
  // Both pages send both prompts.
  const pages = [await context.newPage(), await context.newPage()];
  await Promise.all(pages.map((each) => each.goto(address)));
  for (const each of pages) {
    await turnsEnded(each, 2);
    assert.deepEqual((await compare(box, each)).prompts, ["stream 40", "stream 41"]);
  }
});

test("a turn goes on without a page, and its request waits for the next", async (t) => {
  const box = Sandbox.for(t);
  const page = await visit(t, browser, await box.open("--demo"));
  await send(page, "Fix the total");
  await transcript(page).waitFor();
  const [context, address] = [page.context(), page.url()];
  await page.close();
  const next = await context.newPage();
  await next.goto(address);
  await button(next, "Allow").click();
  await turnsEnded(next, 1);
  assert.match(box.read("cart.js"), /quantity/);
});

test("the page carries on after a restart, and after the daemon is killed in a turn", async (t) => {
  const box = Sandbox.for(t);
  const page = await visit(t, browser, await box.open("--demo"), tall);
  await send(page, "stream 400");
  await transcript(page).waitFor();
  const restarted = box.troupe("daemon", "restart");
  await send(page, "stream 41");
  await restarted;
  await turnsEnded(page, 2);
  await send(page, "Ask me something");
  await button(page, "Answer").waitFor();
  await send(page, "queued");
  await page.getByText("Queued by grace").waitFor();
  await box.killDaemon();
  await send(page, "stream 42");
  await box.troupe("daemon", "start");
  await turnsEnded(page, 5);
  await transcript(page).getByText("Troupe ended during this turn").first().waitFor();
  const { prompts, results } = await compare(box, page);
  assert.deepEqual(prompts, ["stream 400", "stream 41", "Ask me something", "queued", "stream 42"]);
  assert.deepEqual(
    results.map((result) => result.is_error),
    [false, false, true, true, false],
  );
});

test("a queued prompt that is sent again after a crash is recognised", async (t) => {
  const box = Sandbox.for(t);
  const first = await SocketClient.logIn(await box.open("--demo"));
  const { id: chat } = await first.ask("chat.start", { options: {} });
  await first.ask("chat.send", { chat, prompt: { text: "Ask me something" } });
  const queued = { chat, prompt: { id: "second", text: "queued" } };
  assert.equal((await first.ask("chat.send", queued)).turn, 2);
  await box.killDaemon();
  const second = await SocketClient.logIn(await box.open("--demo"));
  assert.equal((await second.ask("chat.send", queued)).turn, 2);
});

test("a change of mode during a turn outlasts the page, and precedes later prompts", async (t) => {
  const box = Sandbox.for(t);
  const page = await visit(t, browser, await box.open("--demo"), tall);
  await send(page, "Ask me something");
  await button(page, "Answer").waitFor();
  await choose(page, /^Mode:/, "Plan");
  await send(page, "stream 41");
  await page.getByText("Queued by grace").nth(1).waitFor();
  await page.reload();
  const queue = page.getByRole("list", { name: "Queued prompts" }).getByRole("listitem");
  await queue.nth(1).waitFor();
  assert.match((await queue.allTextContents()).join(), /^\/mode plan.*,stream 41/);
  await box.killDaemon();
});
