// Opening a project's files, and another client's calls while the panels are busy.

import { once } from "node:events";
import http from "node:http";

import { makeRepository } from "../../tests/web/support/projects.js";
import { SocketClient } from "../../tests/web/support/socket_client.js";
import { program } from "../harness/temporary_home.mjs";

/** A repository with 100 files in each folder, and 100 folders in each of those above. */
export async function makeProject(box, fileCount) {
  const files = { "README.md": "# A project\n" };
  for (let number = 1; number < fileCount; ++number)
    files[
      `part${Math.floor(number / 10_000)}/folder${Math.floor(number / 100)}/file${number}.txt`
    ] = "Some words.\n".repeat(40);
  makeRepository(box, files);
  await box.troupe("add", "echo", "--", program("bench-echo-server"));
}

/** Until the tree and a file's text are shown, and then until a search of every file has ended. */
export async function measureOpening(browser, box) {
  const url = (await box.open()).replace("#", "&panels=files&file=README.md#");
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(url, { waitUntil: "commit" });
  const shown = await page.waitForFunction(
    () =>
      document.querySelector(".tree-row") &&
      document.querySelector(".cm-line") &&
      performance.now(),
  );
  const open_ms = await shown.jsonValue();
  await page.close();
  const client = await SocketClient.logIn(await box.open());
  const timed = async (op, params) => {
    const began = performance.now();
    await client.ask(op, params);
    return performance.now() - began;
  };
  const figures = {
    open_ms,
    status_ms: await timed("git.status"),
    search_ms: await timed("files.search", { query: "absent" }),
  };
  await box.troupe("daemon", "stop");
  return figures;
}

/** Each starts its load, and gives a step that is repeated while the calls are timed. */
export const loads = {
  "Nothing else": async () => undefined,

  "A terminal's flood": async (client) => {
    const { id: terminal } = await client.ask("terminal.open");
    await client.ask("terminal.write", { terminal }, "base64 /dev/zero\n");
    let after;
    return async () => (after = (await client.ask("terminal.read", { terminal, after })).end);
  },

  "A search of 100,000 files": async (client) => () =>
    client.ask("files.search", { query: "absent" }),

  "A preview's video": async (client) => {
    const html =
      "<style>@keyframes turn { to { rotate: 1turn } }</style><h1 style='animation: turn 3s infinite'>Tea</h1>";
    const server = http
      .createServer((_, response) => response.setHeader("content-type", "text/html").end(html))
      .unref();
    await once(server.listen(0, "127.0.0.1"), "listening");
    await client.ask("preview.open");
    await client.ask("preview.navigate", { url: `localhost:${server.address().port}` });
    let after = 0;
    const step = async () =>
      (after = (
        await client.ask("preview.frame", {
          after,
          stream: "bench",
          codecs: ["avc1.420028", "vp8"],
        })
      ).number);
    for (let frame = 0; frame < 10; ++frame) await step();
    return step;
  },
};

export async function measureCalls(box, startLoad) {
  const step = await startLoad(await SocketClient.logIn(await box.open()));
  let isCalling = true;
  const calls = box
    .run("node", `${import.meta.dirname}/caller.mjs`)
    .finally(() => (isCalling = false));
  while (step && isCalling) await step();
  const call_us = Number(await calls);
  await box.troupe("daemon", "stop");
  return { call_us };
}
