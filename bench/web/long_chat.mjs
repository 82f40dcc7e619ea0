// Opens, scrolls and continues a chat of the demo's scripted engine.

import { send, transcript } from "../../tests/web/support/browser.js";
import { SocketClient } from "../../tests/web/support/socket_client.js";

const eventsInParagraph = 41;
const lastParagraph = (events) => `Scripted paragraph ${Math.ceil(events / eventsInParagraph)}:`;

async function makeChat(box, events) {
  const client = await SocketClient.logIn(await box.open("--demo"));
  const chat = await client.runTurn(`stream ${events}`);
  client.socket.close();
  return chat;
}

/** The longest time between two frames while `work` runs. */
async function longestFrame(page, work) {
  await page.evaluate(() => {
    const frames = (window.measuredFrames = []);
    const next = () => {
      frames.push(performance.now());
      if (window.measuredFrames === frames) requestAnimationFrame(next);
    };
    next();
  });
  await work();
  const times = await page.evaluate(() => window.measuredFrames);
  return Math.max(...times.slice(1).map((time, index) => time - times[index]));
}

export async function measureChat(browser, box, events) {
  const chat = await makeChat(box, events);
  // The chat is then read from the store, and not from the memory of the turn.
  await box.troupe("daemon", "stop");
  const url = (await box.open("--demo")).replace("#", `&chat=${chat}#`);
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  // This looks at each frame and gives the time on the clock of the page.
  const shown = (text) =>
    page.waitForFunction(
      (text) =>
        [...document.querySelectorAll(".chat-row")].some((row) => row.textContent.includes(text)) &&
        performance.now(),
      text,
    );
  await page.goto(url, { waitUntil: "commit" });
  const open_ms = await (await shown(lastParagraph(events))).jsonValue();
  const scroll_ms = await longestFrame(page, () =>
    transcript(page).evaluate(async (list) => {
      for (let frame = 0; frame < 300; ++frame) {
        list.dispatchEvent(new WheelEvent("wheel", { bubbles: true }));
        list.scrollTop -= 200;
        await new Promise(requestAnimationFrame);
      }
    }),
  );
  const streamed = 20_000;
  const stream_ms = await longestFrame(page, async () => {
    await send(page, `stream ${streamed}`);
    await shown(lastParagraph(streamed));
  });
  await page.close();
  return { open_ms, scroll_ms, stream_ms };
}
