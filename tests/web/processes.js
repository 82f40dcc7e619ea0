// usage: node processes.js BIN
// Terminals, the preview's browser and tunnels, and that none outlives the daemon.

import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { after, test } from "node:test";

import { commandLine, descendants } from "../../bench/harness/proc.mjs";
import {
  button,
  choose,
  dialog,
  launchBrowser,
  promptBox,
  showPanel,
  visit,
} from "./support/browser.js";
import { addCloudflared, oddNames } from "./support/projects.js";
import { eventually, isAlive, Sandbox } from "./support/sandbox.js";
import { SocketClient } from "./support/socket_client.js";

const browser = await launchBrowser();
after(() => browser.close());

async function servePage(t, html) {
  const server = http.createServer((_, response) =>
    response.setHeader("content-type", "text/html").end(html),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `localhost:${server.address().port}`;
}

const tunnelWith = (client, check) =>
  eventually(async () => {
    const found = (await client.ask("tunnel.list")).tunnels.find(check);
    assert(found);
    return found;
  });

test("a full-screen program comes back with its screen, and Ctrl-C ends a flood", async (t) => {
  const box = Sandbox.for(t);
  const page = await visit(t, browser, await box.open());
  const terminal = await showPanel(page, "Terminal");
  await button(terminal, "New terminal").click();
  await terminal.getByText("project").waitFor();
  await page.keyboard.type(
    "echo before$((1+1)); printf '\\e[?1049h\\e[5;5Hfull%s' screen; read; printf '\\e[?1049l'\n",
  );
  await terminal.getByText("fullscreen").waitFor();
  await page.reload();
  await terminal.getByText("fullscreen").waitFor();
  assert.equal(await terminal.getByText("before2").count(), 0);
  await terminal.locator(".xterm").click();
  await page.keyboard.press("Enter");
  await terminal.getByText("before2").waitFor();
  await page.keyboard.type("yes flood$((1+1))\n");
  await terminal.getByText("flood2").nth(5).waitFor();
  await page.keyboard.press("Control+c");
  await page.keyboard.type("echo calm$((1+1))\n");
  await terminal.getByText("calm2").waitFor();
});

test("the preview passes on pointer, keys, scrolling, lists and dialogs, as video", async (t) => {
  const box = Sandbox.for(t);
  const address = await servePage(
    t,
    `<title>Form</title><meta name=viewport content="width=device-width">
    <style>body { margin: 0; height: 5000px } body > * { display: block; width: 100%; height: 200px; box-sizing: border-box }</style>
    <input onkeyup="event.key == 'Enter' && console.log('typed', value)">
    <button id=ask onclick="console.log('answer', prompt('Which tea?')); this.style.background = 'red'">Ask</button>
    <select onchange="console.log('chose', value)"><option>black<option>green</select>
    <script>onscroll = () => console.log('scrolled'); onresize = () => console.log('width', innerWidth)</script>`,
  );
  const page = await visit(t, browser, await box.open());
  const preview = await showPanel(page, "Preview");
  await preview.getByLabel("Address").fill(address);
  await page.keyboard.press("Enter");
  await button(preview, "Form").waitFor();
  await button(preview, "Console").click();
  const screen = preview.locator("canvas");
  const logged = (text) => preview.getByRole("log").getByText(text).first().waitFor();
  const click = async (part) =>
    screen.click({ position: { x: 100, y: (await screen.boundingBox()).height * part } });
  await click(1 / 8);
  await page.keyboard.type("teaa");
  await page.keyboard.press("Backspace");
  await page.keyboard.insertText("茶");
  await page.keyboard.press("Enter");
  await logged("typed tea茶");
  await click(3 / 8);
  await preview.getByLabel("Answer").fill("oolong");
  await button(preview, "OK").click();
  await logged("answer oolong");
  await page.waitForFunction(() => {
    const [red, green] = document
      .querySelector("canvas")
      .getContext("2d")
      .getImageData(50, 250, 1, 1).data;
    return red > 200 && green < 50;
  });
  await click(5 / 8);
  await preview.getByLabel("Option").selectOption("green");
  await button(preview, "OK").click();
  await logged("chose green");
  await button(preview, "Pick an element for the chat").click();
  await click(3 / 8);
  await eventually(async () =>
    assert.match(
      await promptBox(page).inputValue(),
      /^The element #ask at http.*<button id="ask"/s,
    ),
  );
  await screen.hover();
  await page.mouse.wheel(0, 300);
  await logged("scrolled");
  await preview.locator("canvas[data-codec]").waitFor();
  await choose(preview, "Device size", "Phone");
  await logged("width 394");
  await preview.locator('canvas[width="394"]').waitFor();
  await preview.getByLabel("JavaScript to run").fill("6 * 7 + 'x'");
  await page.keyboard.press("Enter");
  await logged('"42x"');
});

test("the preview opens no file and no port, comes back after a crash, and ends with its last tab", async (t) => {
  const box = Sandbox.for(t);
  const url = await servePage(t, "<title>Shop</title>");
  const client = await SocketClient.logIn(await box.open());
  const daemon = await box.daemonPid();
  const { id: first } = await client.ask("preview.open");
  await assert.rejects(client.ask("preview.navigate", { url: "file:///etc/passwd" }), /only HTTP/);
  await client.ask("preview.navigate", { url });
  await eventually(async () =>
    assert.equal((await client.ask("preview.tabs")).tabs[0].title, "Shop"),
  );
  const viewer = await client.invite("Vera", "viewer");
  assert.equal((await viewer.ask("preview.frame")).bytes.toString("hex", 0, 2), "ffd8");
  const chromium = descendants(daemon).findLast(
    (pid) => /--remote-debugging-pipe/.test(commandLine(pid)) && !/--type=/.test(commandLine(pid)),
  );
  assert.doesNotMatch(await box.run("ss", "-ltnp"), /chrom/);
  process.kill(chromium, "SIGKILL");
  await eventually(async () => {
    const [{ id, title }] = (await client.ask("preview.tabs")).tabs;
    assert(id !== first && title === "Shop");
  });
  await client.ask("preview.close");
  await eventually(() => assert.deepEqual(descendants(daemon), []));
});

test("the terminal and the preview work in a project with an odd name, and on odd files", async (t) => {
  const box = Sandbox.for(t);
  box.project = `${box.folder}/-my 茶\nshop`;
  for (const [index, name] of oddNames.entries()) box.write(name, `content${index}.`);
  const server = http.createServer(({ url }, response) => {
    const name = decodeURIComponent(url.slice(1));
    response
      .setHeader("content-type", "text/html")
      .end(box.has(name) ? `<title>${box.read(name)}</title>` : "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const page = await visit(t, browser, await box.open());
  const terminal = await showPanel(page, "Terminal");
  await button(terminal, "New terminal").click();
  await terminal.getByText("shop").first().waitFor();
  for (const [index, name] of oddNames.entries()) {
    await page.keyboard.type(`cat -- '${name}'; echo\n`);
    await terminal.getByText(`content${index}.`).waitFor();
  }
  const preview = await showPanel(page, "Preview");
  for (const [index, name] of oddNames.entries()) {
    await preview
      .getByLabel("Address")
      .fill(`localhost:${server.address().port}/${name.replace("\n", "%0A")}`);
    await page.keyboard.press("Enter");
    await button(preview, `content${index}.`).waitFor();
  }
});

test("without Chromium or cloudflared, the panels say how to get them", async (t) => {
  const box = Sandbox.for(t);
  box.environment.PATH = box.bin;
  const page = await visit(t, browser, await box.open());
  await (await showPanel(page, "Preview")).getByText("apt install chromium").waitFor();
  await (await showPanel(page, "Tunnel")).getByText("A tunnel needs cloudflared").waitFor();
  await (await showPanel(page, "Git")).getByText("Git is not installed").waitFor();
});

test("a tunnel asks first, is restarted, and expires", async (t) => {
  const box = Sandbox.for(t);
  const runs = addCloudflared(box);
  box.environment.TUNNEL_TOKEN = "made-up";
  const page = await visit(t, browser, await box.open());
  const tunnels = await showPanel(page, "Tunnel");
  await button(tunnels, "Publish").click();
  await dialog(page).getByText("Anybody who has the address gets in").waitFor();
  await dialog(page).getByRole("spinbutton").fill("3000");
  await button(dialog(page), "Publish").click();
  await tunnels.getByRole("link", { name: "https://run-1.trycloudflare.com" }).waitFor();
  await tunnels.getByRole("img", { name: "QR code" }).waitFor();
  assert.equal(
    runs()[0].words.join(" "),
    "tunnel --no-autoupdate --config /dev/null --url http://localhost:3000",
  );
  assert(!runs()[0].variables.includes("TUNNEL_TOKEN"));
  process.kill(runs()[0].pid, "SIGKILL");
  await tunnels.getByRole("link", { name: "https://run-2.trycloudflare.com" }).waitFor();
  await button(tunnels, "Stop").click();
  await eventually(() => assert(!isAlive(runs()[1].pid)));

  const client = await SocketClient.logIn(await box.open());
  const daemon = await box.daemonPid();
  await client.ask("tunnel.open", { port: 3000, seconds: 1 });
  await tunnelWith(client, ({ ended }) => ended === "it has expired");
  await eventually(() => assert.deepEqual(descendants(daemon), []));
  box.environment.IS_OFFLINE = "1";
  await box.open();
  await client.ask("tunnel.open", { port: 3000, seconds: 900 });
  await tunnelWith(client, ({ ended, url }) => /no such host/.test(ended) && url === "");
});

test("only the owner publishes the workspace, which still needs its login", async (t) => {
  const box = Sandbox.for(t);
  addCloudflared(box);
  const owner = await SocketClient.logIn(await box.open());
  const member = await owner.invite("Max", "member");
  for (const what of [{ isWorkspace: true }, { port: Number(new URL(owner.origin).port) }])
    await assert.rejects(member.ask("tunnel.open", { ...what, seconds: 900 }), /only the owner/);
  const origin = "https://run-1.trycloudflare.com";
  // What cloudflared passes on: the public Host and Origin, from loopback.
  const connect = () =>
    SocketClient.connect(`${owner.origin}/?project=${box.project}`, {
      origin,
      headers: { Host: new URL(origin).host },
    });
  await assert.rejects(connect(), /403/);
  await owner.ask("tunnel.open", { isWorkspace: true, seconds: 900 });
  const { id: tunnel } = await tunnelWith(owner, ({ url }) => url === origin);
  const phone = await connect();
  await assert.rejects(phone.ask("files.list"), { code: "needs_auth" });
  const { url } = await owner.ask("tunnel.link");
  assert(url.startsWith(origin));
  await phone.ask("login", await phone.loginFor(url, member.keys, origin));
  assert.equal((await phone.ask("files.list")).count, 0);
  await owner.ask("tunnel.close", { tunnel });
  await assert.rejects(connect(), /403/);
});

test("after SIGKILL no shell, browser or tunnel is left, and no saved file is torn", async (t) => {
  const box = Sandbox.for(t);
  addCloudflared(box);
  const texts = ["a", "b"].map((letter) => letter.repeat(4 << 20));
  const paths = ["one", "two", "three"];
  for (const path of paths) box.write(path, texts[0]);
  const client = await SocketClient.logIn(await box.open());
  const daemon = await box.daemonPid();
  const { id: terminal } = await client.ask("terminal.open");
  await client.ask(
    "terminal.write",
    { terminal },
    "trap '' HUP TERM; setsid nohup sleep 999 &>/dev/null & touch started; sleep 999\n",
  );
  await client.ask("preview.open");
  await client.ask("tunnel.open", { port: 3000, seconds: 900 });
  await tunnelWith(client, ({ url }) => url);
  await eventually(() => assert(box.has("started")));
  const started = descendants(daemon);
  for (const name of ["bash", "sleep", "chrom", "cloudflared"])
    assert(
      started.some((pid) => commandLine(pid).join().includes(name)),
      name,
    );
  let saveCount = 0;
  await Promise.allSettled(
    paths.map(async (path) => {
      for (
        let { version } = await client.ask("files.read", { path }), turn = 1;
        saveCount < 6;
        ++turn
      ) {
        ({ version } = await client.ask("files.save", { path, version }, texts[turn % 2]));
        if (++saveCount === 6) process.kill(daemon, "SIGKILL");
      }
    }),
  );
  assert(saveCount >= 6);
  await eventually(() => assert.deepEqual([daemon, ...started].filter(isAlive), []));
  for (const path of paths) assert(texts.includes(box.read(path)), path);
});
