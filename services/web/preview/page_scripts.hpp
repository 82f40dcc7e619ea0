#pragma once

#include <string_view>

namespace troupe::web::page_scripts {

// JavaScript functions that run in the preview's Chromium.

/// Runs in a page of Troupe's own, so that no codec is linked. Each viewer has an encoder.
constexpr std::string_view encode_frame = R"(async (stream, jpeg, codecs, needsKey) => {
  const streams = (globalThis.streams ??= new Map());
  const picture = await createImageBitmap(await (await fetch("data:image/jpeg;base64," + jpeg)).blob());
  const [width, height] = [picture.width & ~1, picture.height & ~1];
  let own = streams.get(stream);
  streams.delete(stream);
  if (own?.width !== width || own.height !== height || own.encoder.state !== "configured") {
    if (own?.encoder.state === "configured") own.encoder.close();
    const usual = { width, height, bitrate: 4e6, framerate: 30, latencyMode: "realtime", avc: { format: "annexb" } };
    const offers = await Promise.all(codecs.map((codec) => VideoEncoder.isConfigSupported({ ...usual, codec })));
    const { config } = offers.find((offer) => offer.supported);
    const made = (own = { width, height, codec: config.codec, count: 0 });
    made.encoder = new VideoEncoder({ output: (chunk) => (made.chunk = chunk), error() {} });
    made.encoder.configure(config);
  }
  streams.set(stream, own);
  for (const [name, { encoder }] of [...streams].slice(0, -8)) {
    streams.delete(name);
    if (encoder.state === "configured") encoder.close();
  }
  const frame = new VideoFrame(picture, { timestamp: ++own.count * 33333 });
  own.chunk = null;
  own.encoder.encode(frame, { keyFrame: needsKey || own.count === 1 });
  frame.close();
  picture.close();
  await own.encoder.flush();
  const bytes = new Uint8Array(own.chunk.byteLength);
  own.chunk.copyTo(bytes);
  let text = "";
  for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return { codec: own.codec, isKey: own.chunk.type === "key", data: btoa(text) };
})";

/// A list's popup is in no frame, so the choice is passed to the viewer.
constexpr std::string_view relay_select_lists = R"(addEventListener("mousedown", (event) => {
  const list = event.target;
  if (!(list instanceof HTMLSelectElement) || list.multiple || list.size > 1 || list.disabled) return;
  event.preventDefault();
  list.focus();
  troupeSelect(JSON.stringify([...list.options].filter((each) => !each.disabled).slice(0, 500).map((each) => each.label)));
}, true))";

/// Chromium reports no change of a title.
constexpr std::string_view report_title =
    R"(if (self === top) addEventListener("DOMContentLoaded", () => {
  let known = "";
  const report = () => document.title !== known && troupeTitle((known = document.title));
  new MutationObserver(report).observe(document.head, { subtree: true, childList: true, characterData: true });
  addEventListener("pageshow", () => troupeTitle(document.title));
  report();
}))";

constexpr std::string_view choose_option = R"((label) => {
  const list = document.activeElement;
  const option = [...list.options].find((each) => each.label === label && !each.disabled);
  if (!option) throw "the list has no such option";
  option.selected = true;
  for (const type of ["input", "change"]) list.dispatchEvent(new Event(type, { bubbles: true }));
})";

/// Gives a CSS selector that finds exactly this element.
constexpr std::string_view selector_of = R"(function selectorOf(element) {
  const byId = "#" + CSS.escape(element.id);
  if (element.id && document.querySelectorAll(byId).length === 1) return byId;
  const { localName, parentElement: parent } = element;
  if (!parent || localName === "body") return localName;
  const alike = [...parent.children].filter((each) => each.localName === localName);
  return `${selectorOf(parent)} > ${CSS.escape(localName)}` + (alike.length > 1 ? `:nth-of-type(${alike.indexOf(element) + 1})` : "");
})";

constexpr std::string_view describe_element_at = R"((selectorOf, x, y) => {
  const element = document.elementFromPoint(x, y);
  return element && { url: location.href, selector: selectorOf(element), html: element.outerHTML.slice(0, 2000).toWellFormed() };
})";

/// Waits for the page to load, for at most ten seconds.
constexpr std::string_view await_load = R"(new Promise((done) => {
  if (document.readyState === "complete") setTimeout(done, 100);
  addEventListener("load", () => done());
  setTimeout(done, 10000);
}))";

constexpr std::string_view outline_page = R"((selectorOf) => {
  const controls = [...document.querySelectorAll("a[href], button, input, select, textarea, summary, [role=button], [onclick], [contenteditable]")]
    .filter((each) => each.checkVisibility()).slice(0, 200).map((each) => {
      const value = each.type === "password" ? "" : each.value;
      const name = each.ariaLabel || each.labels?.[0]?.innerText || each.innerText || each.placeholder || "";
      return `${each.localName} ${JSON.stringify(name.slice(0, 80))}${value ? ` = ${JSON.stringify(String(value).slice(0, 80))}` : ""}: ${selectorOf(each)}`;
    });
  return [document.title, location.href, "", document.body?.innerText.slice(0, 20000), "", "Controls, with their selectors:", ...controls].join("\n");
})";

/// Scrolls to an element, and gives its centre.
constexpr std::string_view locate_element = R"((selector) => {
  const found = [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  if (found.length !== 1) throw `${found.length} visible elements match that selector`;
  found[0].scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const { x, y, width, height } = found[0].getClientRects()[0];
  const centre = { x: x + width / 2, y: y + height / 2 };
  const top = document.elementFromPoint(centre.x, centre.y);
  if (!found[0].contains(top) && top?.closest("label")?.control !== found[0]) throw `it is covered by a ${top?.localName}`;
  return centre;
})";

}  // namespace troupe::web::page_scripts
