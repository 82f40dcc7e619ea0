// Reads as much of Markdown as the manual uses.

import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";

export const root = path.resolve(import.meta.dirname, "../../..");

/** The anchor that GitHub and GitLab give a heading. */
function anchorOf(heading) {
  return heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");
}

/** Splits a page into its fenced blocks, its other lines and its anchors. */
export function parsePage(name, text) {
  const page = { name, text, blocks: [], prose: [], anchors: new Set() };
  let section = "";
  let open = null;
  for (const [index, line] of text.split("\n").entries()) {
    const where = `${name}:${index + 1}`;
    const [, indent, fence, language] = line.match(/^(\s*)(`{3,}|~{3,})\s*([^\s`]*)[^`]*$/) ?? [];
    if (open && fence?.startsWith(open.fence) && !language) {
      open = null;
    } else if (open) {
      page.blocks.at(-1).text += line.slice(open.indent.length) + "\n";
    } else if (fence) {
      open = { indent, fence };
      page.blocks.push({ where, section, language, text: "" });
    } else {
      page.prose.push({ where, line });
      const heading = line.match(/^#+ (.*)/)?.[1];
      if (!heading) continue;
      section = anchorOf(heading);
      for (let n = 1; page.anchors.has(section); ++n) section = `${anchorOf(heading)}-${n}`;
      page.anchors.add(section);
    }
  }
  if (open) throw new Error(`${page.blocks.at(-1).where}: this block is never closed`);
  return page;
}

/** Every page at the top of the checkout and in docs/. */
export function readPages() {
  return [".", "docs"]
    .flatMap((folder) => readdirSync(path.join(root, folder)).map((it) => path.join(folder, it)))
    .filter((name) => name.endsWith(".md"))
    .map((name) => parsePage(name, readFileSync(path.join(root, name), "utf8")));
}
