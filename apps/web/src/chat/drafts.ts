// What has been typed and not sent, for each chat. The text outlasts the page.

import type { Attachment } from "../api/chatTypes";
import { toBase64 } from "../api/json";
import type { InChat } from "../api/operations";
import { navigate, route, withPanel } from "../state/route";
import { recall, remember, Store } from "../state/store";

export interface Draft {
  text: string;
  attachments: Attachment[];
}

const drafts = new Map<string, Store<Draft>>();

/** An empty `chat` stands for the project's next one. */
export function draftOf({ project, chat }: InChat): Store<Draft> {
  const key = `draft ${chat || project}`;
  const known = drafts.get(key);
  if (known) return known;
  const draft = new Store<Draft>({ text: recall(key, ""), attachments: [] });
  draft.subscribe(() => remember(key, draft.get().text || null));
  drafts.set(key, draft);
  return draft;
}

export function focusPrompt(): void {
  requestAnimationFrame(() => document.getElementById("prompt")?.focus());
}

/** Adds to the prompt that is being written in the current chat, and shows it. */
export function addToDraft({ text, attachments }: Draft): void {
  const draft = draftOf(route.get());
  const before = draft.get();
  draft.set({
    text: [before.text, text].filter(Boolean).join("\n\n"),
    attachments: [...before.attachments, ...attachments],
  });
  navigate(withPanel("chat"));
  focusPrompt();
}

const mostBytes = 24 << 20;
const binaryTypes = ["image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"];

/** Text goes as UTF-8, also if it was saved as UTF-16. */
function asUtf8(bytes: Uint8Array, name: string): Uint8Array {
  const encoding =
    bytes[0] === 0xff && bytes[1] === 0xfe
      ? "utf-16le"
      : bytes[0] === 0xfe && bytes[1] === 0xff
        ? "utf-16be"
        : "utf-8";
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    if (!text.includes("\0")) return new TextEncoder().encode(text);
  } catch {
    // It is refused below.
  }
  throw new Error(
    `"${name}" cannot be attached: it is not PNG, JPEG, GIF, WebP, PDF or UTF-8 text`,
  );
}

export async function attachFiles(draft: Store<Draft>, files: readonly File[]): Promise<void> {
  for (const file of files) {
    const held = draft.get().attachments.reduce((sum, each) => sum + (each.data.length * 3) / 4, 0);
    if (held + file.size > mostBytes)
      throw new Error(
        `"${file.name}" does not fit: a prompt with its attachments is limited to 24 MiB`,
      );
    if (file.size === 0) throw new Error(`"${file.name}" is empty`);
    const bytes = new Uint8Array(await file.arrayBuffer());
    const isBinary = binaryTypes.includes(file.type);
    const added = {
      name: file.name,
      mimeType: isBinary ? file.type : "text/plain",
      data: toBase64(isBinary ? bytes : asUtf8(bytes, file.name)),
    };
    draft.set({ ...draft.get(), attachments: [...draft.get().attachments, added] });
  }
}
