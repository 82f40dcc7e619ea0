// usage: node views.js BIN
// Goes through every view, in both themes and at a phone's width. axe-core must find nothing
// serious, and nothing may stick out. With TROUPE_SCREENSHOTS, each is saved in that folder.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import {
  button,
  checkAccessibility,
  dialog,
  launchBrowser,
  panel,
  promptBox,
  send,
  showPanel,
  turnsEnded,
  visit,
} from "./support/browser.js";
import { addCloudflared, makeRepository, pageServer } from "./support/projects.js";
import { Sandbox } from "./support/sandbox.js";

const browser = await launchBrowser();
after(() => browser.close());

const looks = {
  light: { colorScheme: "light" },
  dark: { colorScheme: "dark" },
  phone: {
    colorScheme: "light",
    viewport: { width: 390, height: 800 },
    hasTouch: true,
    isMobile: true,
  },
};

for (const [look, options] of Object.entries(looks))
  test(`every view: ${look}`, async (t) => {
    const box = Sandbox.for(t);
    await box.addEngines();
    addCloudflared(box);
    const link = await box.open("--demo");
    makeRepository(box, { "serve.js": pageServer });
    box.write(
      "index.html",
      `${box.read("index.html")}<script>console.error("No tea left")</script>`,
    );
    const page = await visit(t, browser, link, options);
    const isPhone = look === "phone";
    const check = async (view, ready, shown = page) => {
      await ready.first().waitFor();
      await checkAccessibility(shown, view);
      assert(await shown.evaluate(() => document.documentElement.scrollWidth <= innerWidth), view);
      if (process.env.TROUPE_SCREENSHOTS)
        await shown.screenshot({ path: `${process.env.TROUPE_SCREENSHOTS}/${look} ${view}.png` });
    };
    const checkDialog = async (view, ready) => {
      await check(view, dialog(page).getByText(ready));
      await page.keyboard.press("Escape");
    };
    const prompt = async (text) => {
      if (!isPhone) return send(page, text);
      await promptBox(page).fill(text);
      return button(page, "Send").click();
    };

    await check("new chat", button(page, /^Engine: Scripted/));
    await prompt("Ask me something");
    await check("question", page.getByRole("radio"));
    await button(page, "Decline").click();
    await turnsEnded(page, 1);
    await prompt("Fix the total");
    await check("permission", page.locator(".request .tok-keyword"));
    await button(page, "Allow").click();
    await check("chat", button(page, "Undo"));
    await button(page, /^Mode/).click();
    await check("menu", page.getByRole("menuitemradio"));
    await page.keyboard.press("Escape");
    await check("history", (await showPanel(page, "History")).locator(".diff-line .tok-keyword"));
    await button(page, "Restore the start of the chat").click();
    await checkDialog("restore", "cart.js");

    const servers = await showPanel(page, "Servers");
    await servers.getByText(/3 tools/).waitFor();
    await servers.getByText("ledger").click();
    await servers.getByRole("link", { name: /^pay Records/ }).click();
    await servers.getByLabel("to", { exact: true }).fill("Ada");
    await servers.getByLabel("amount").fill("40");
    await servers.getByLabel("crash").selectOption("true");
    await button(servers, "Call").click();
    await check("tool", servers.getByRole("alert"));
    await servers.getByRole("link", { name: "Copies" }).click();
    await check("copies", servers.getByText("1 restart"));
    await servers.getByRole("link", { name: "All servers" }).click();
    await button(servers, /may have run/).click();
    await check("servers", servers.getByText("Arguments"));
    await button(servers, "Add").click();
    await checkDialog("add a server", "Command");
    await button(servers, "Import").click();
    await checkDialog("import", "None of these");

    await check("accounts", (await showPanel(page, "Accounts")).getByText("Not logged in"));
    await check("people", (await showPanel(page, "People")).getByText("Here now"));
    await button(page, "Invite").click();
    await page.getByRole("radio", { name: "Member" }).check();
    await checkDialog("invite", "can run any command on this machine as you");
    await check(
      "no terminal",
      (await showPanel(page, "Terminal")).getByText("No terminal is open"),
    );
    await button(page, "New terminal").click();
    await panel(page, "Terminal").getByText("tea-shop").waitFor();
    await page.keyboard.type("ls -l; printf '\\e[38;2;200;90;0m%s\\e[m\\n' colour$((1+1))\n");
    await check("terminal", panel(page, "Terminal").getByText("colour2"));

    await page.keyboard.type("node serve.js\n");
    const preview = await showPanel(page, "Preview");
    await check("no page", button(preview, /^localhost:/));
    await button(preview, /^localhost:/).click();
    await preview.locator('canvas[width="1280"]').waitFor();
    await button(preview, "Console").click();
    await check("preview", preview.getByText("No tea left"));

    const tunnel = await showPanel(page, "Tunnel");
    await button(tunnel, "Publish").click();
    await check("publish", dialog(page).getByText("listens on"));
    await button(dialog(page), "Publish").click();
    await check("tunnel", tunnel.getByRole("img", { name: "QR code" }));

    const files = await showPanel(page, "Files");
    await check("files", files.locator(".change-mark"));
    await button(files, "Search in files").click();
    await page.keyboard.type("total");
    await check("search", files.locator("mark"));
    await files.locator(".found-file", { hasText: "cart.js" }).getByRole("button").first().click();
    await check("editor", files.locator(".cm-content .tok-keyword"));

    const git = await showPanel(page, "Git");
    await git.locator(".list-row", { hasText: "cart.js" }).click();
    await check("git", git.locator(".diff-line .tok-keyword"));
    await git.getByRole("link", { name: "Commits" }).click();
    await button(git, /^Begin/).click();
    await check("commits", git.getByText("serve.js"));
    await git.getByRole("link", { name: "Branches" }).click();
    await check("branches", git.getByText("Current"));

    await button(page, /^Command palette/).click();
    await checkDialog("palette", "New chat");
    if (isPhone) {
      await button(page, "Projects and chats").click();
      await check("list", page.getByRole("searchbox"));
    }
    const stranger = await visit(t, browser, link, options);
    await check("no login", stranger.getByText("You need a link"), stranger);
  });
