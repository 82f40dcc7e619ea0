import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";

import { patienceMs, require } from "./sandbox.js";

const { chromium } = require("playwright-core");

/** Debian's Chromium, with an empty home. It ends with `close`. */
export async function launchBrowser() {
  const executablePath = process.env.PATH.split(":")
    .map((folder) => `${folder}/chromium`)
    .find(fs.existsSync);
  assert(executablePath, "chromium is not on the PATH");
  const home = fs.mkdtempSync(`${os.tmpdir()}/troupe-browser-`);
  const browser = await chromium.launch({
    executablePath,
    env: { HOME: home, PATH: "/usr/bin:/bin" },
    args: ["--disable-gpu", "--disable-quic"],
  });
  browser.on("disconnected", () =>
    fs.rmSync(home, { recursive: true, force: true, maxRetries: 10 }),
  );
  return browser;
}

/**
 * Opens a link in a browser profile of its own. The test fails if the page throws, breaks its
 * content security policy or asks another host for anything.
 */
export async function visit(test, browser, url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  context.setDefaultTimeout(patienceMs);
  const faults = [];
  const { origin } = new URL(url);
  context.on("weberror", (thrown) => faults.push(thrown.error().stack));
  context.on(
    "console",
    (message) =>
      /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  context.on("request", (request) => {
    const isOwn = [origin, "data:", "blob:"].some((start) => request.url().startsWith(start));
    if (!isOwn && !options.leavesOrigin) faults.push(`asked for ${request.url()}`);
  });
  const page = await context.newPage();
  test.after(async () => {
    if (process.env.TROUPE_SCREENSHOTS && !page.isClosed())
      await page.screenshot({
        path: `${process.env.TROUPE_SCREENSHOTS}/last ${test.name.slice(0, 30)}.png`,
      });
    await context.close();
    assert.deepEqual(faults.slice(0, 3), []);
  });
  await page.goto(url);
  return page;
}

export const button = (within, name) =>
  within.getByRole("button", { name, exact: typeof name === "string" });
export const promptBox = (page) => page.getByRole("textbox", { name: "Prompt" });
export const transcript = (page) => page.getByRole("region", { name: "Transcript" });
export const panel = (page, name) => page.getByRole("region", { name, exact: true });
export const dialog = (page) => page.getByRole("dialog");

export async function send(page, text) {
  await promptBox(page).fill(text);
  await promptBox(page).press("Enter");
  await page.waitForFunction(() => document.getElementById("prompt")?.value === "");
}

/** Waits until that many turns have their results in sight. */
export async function turnsEnded(page, count) {
  await page
    .locator(".result-row")
    .nth(count - 1)
    .waitFor();
}

export async function choose(within, menu, item) {
  await button(within, menu).click();
  await within
    .getByRole("menu")
    .locator("button", { hasText: new RegExp(`^${item}`) })
    .click();
}

export async function showPanel(page, name) {
  await button(page.getByRole("navigation", { name: "Panels" }), name).click();
  return panel(page, name);
}

/** Has the owner invite somebody through the page, and gives the link. */
export async function invite(page, name, role) {
  if (!(await panel(page, "People").isVisible())) await showPanel(page, "People");
  await button(page, "Invite").click();
  await dialog(page).getByLabel("Name").fill(name);
  await dialog(page).getByRole("radio", { name: role }).check();
  await button(page, "Make a link").click();
  const link = await page.getByLabel("Invitation link").inputValue();
  await button(dialog(page), "Close").click();
  return link;
}

/** Fails on anything that axe-core rates as serious or critical. */
export async function checkAccessibility(page, view) {
  if (!(await page.evaluate(() => "axe" in window)))
    await page.evaluate(require("axe-core").source);
  const { violations } = await page.evaluate(() =>
    window.axe.run({ resultTypes: ["violations"], preload: false }),
  );
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.map(
      ({ id, nodes }) =>
        `${view}: ${id}: ${nodes[0].html.slice(0, 160)} ${nodes[0].failureSummary}`,
    ),
    [],
  );
}
