// Each contender's `start` launches its server and takes the page to a prompt box. It gives the
// server's process id, how to open a shell, and how to stop it. The first start in a home also makes the first-run choices.

import { spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import { setTimeout as pause } from "node:timers/promises";

import { promptBox } from "../../tests/web/support/browser.js";
import { require } from "../../tests/web/support/sandbox.js";
import { SocketClient } from "../../tests/web/support/socket_client.js";

const WebSocket = require("ws");

const origin = "http://127.0.0.1:4096";
const { hostname, port } = new URL(origin);

async function isListening() {
  const socket = net.connect(Number(port), hostname);
  try {
    await once(socket, "connect");
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/** Waits for the line that the server prints once it serves, since OpenCode listens earlier. */
async function launch(box, [program, ...words], readyText, variables = {}) {
  const child = spawn(program, words, {
    cwd: box.project,
    env: { ...box.environment, ...variables },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const ended = once(child, "exit");
  let printed = "";
  await new Promise((resolve, reject) => {
    for (const output of [child.stdout, child.stderr])
      output.on("data", (bytes) => (printed += bytes).includes(readyText) && resolve());
    ended.then(() => reject(new Error(`${program} ended:\n${printed}`)));
  });
  const stop = async () => {
    child.kill("SIGKILL");
    await ended;
    while (await isListening()) await pause(20);
  };
  return { pid: async () => child.pid, stop };
}

async function post(path, body, token) {
  const response = await fetch(`${origin}/${path}`, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return response.json();
}

async function connect(path, onMessage) {
  const socket = new WebSocket(`ws://${hostname}:${port}/${path}`);
  await once(
    socket.on("message", onMessage).on("error", () => {}),
    "open",
  );
  return socket;
}

export const contenders = {
  Troupe: async (box, page) => {
    await page.goto(await box.open());
    await promptBox(page).click();
    const openShell = async (onOutput) => {
      const client = await SocketClient.logIn(await box.open());
      const { id: terminal } = await client.ask("terminal.open");
      const follow = async () => {
        for (let after = 0; ;) {
          const {
            end,
            startsOver,
            bytes = "",
          } = await client.ask("terminal.read", { terminal, after });
          if (startsOver) throw new Error("output was lost");
          onOutput(bytes);
          after = end;
        }
      };
      follow().catch((failure) => failure.message === "closed" || Promise.reject(failure));
      // As in the page, typing asks for no answer.
      const head = `${JSON.stringify({ op: "terminal.write", params: { terminal } })}\n`;
      const { socket } = client;
      return { wire: socket._socket, type: (keys) => socket.send(Buffer.from(head + keys)) };
    };
    return { openShell, pid: () => box.daemonPid(), stop: () => box.troupe("daemon", "stop") };
  },

  "opencode web": async (box, page) => {
    const command = ["opencode", "web", "--hostname", hostname, "--port", port];
    const server = await launch(box, command, origin);
    await page.goto(`${origin}/${Buffer.from(box.project).toString("base64url")}/session`);
    await page.locator("[contenteditable=true]").click();
    const openShell = async (onOutput) => {
      const socket = await connect(
        `pty/${(await post("pty", { command: "bash" })).id}/connect`,
        onOutput,
      );
      return { wire: socket._socket, type: (keys) => socket.send(keys) };
    };
    return { ...server, openShell };
  },

  CloudCLI: async (box, page) => {
    const command = ["node", `${import.meta.dirname}/node_modules/.bin/cloudcli`];
    const server = await launch(box, command, "Server URL", {
      HOST: hostname,
      SERVER_PORT: port,
      WORKSPACES_ROOT: box.folder,
    });
    if (!box.has("../token")) {
      const { token } = await post("api/auth/register", { username: "grace", password: "made-up" });
      await post("api/user/complete-onboarding", {}, token);
      await post("api/projects/create-project", { path: box.project }, token);
      box.write("../token", token);
    }
    await page.addInitScript(
      (token) => localStorage.setItem("auth-token", token),
      box.read("../token"),
    );
    await page.goto(origin);
    // It opens its only project by itself.
    await page.locator("textarea").click();
    const openShell = async (onOutput) => {
      const socket = await connect(`shell?token=${box.read("../token")}`, onOutput);
      socket.send(
        JSON.stringify({
          type: "init",
          projectPath: box.project,
          isPlainShell: true,
          initialCommand: "bash",
        }),
      );
      return {
        wire: socket._socket,
        type: (data) => socket.send(JSON.stringify({ type: "input", data })),
      };
    };
    return { ...server, openShell };
  },
};
