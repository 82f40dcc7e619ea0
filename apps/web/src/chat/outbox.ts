// Prompts on their way to the daemon. Each is stored in the browser until the daemon has stored it,
// and has an id, as has a new chat. So it is sent again after any failure, and never runs twice.

import type { ChatOptions, Prompt } from "../api/chatTypes";
import { asFailure, ask, delay, isTransient, type Failure } from "../api/connection";
import { inTable } from "../api/database";
import type { InChat } from "../api/operations";
import { coalesce } from "../api/query";
import { Store } from "../state/store";

export interface Outgoing extends InChat {
  prompt: Prompt;
  /** Set until the chat has been started. */
  options?: ChatOptions;
  createdMs: number;
  /** A refusal. The prompt then waits for its sender, and so do the chat's later ones. */
  failure?: Pick<Failure, "code" | "message">;
}

export const outbox = new Store<readonly Outgoing[]>([]);

/** Keeps the order of prompts that are sent within one tick of the clock. */
let lastCreatedMs = 0;

async function save(entry: Outgoing): Promise<void> {
  await inTable("outbox", "readwrite", (store) => store.put(entry, entry.prompt.id));
  const others = outbox.get().filter((each) => each.prompt.id !== entry.prompt.id);
  outbox.set([...others, entry].sort((a, b) => a.createdMs - b.createdMs));
}

export async function discard({ prompt }: Outgoing): Promise<void> {
  outbox.set(outbox.get().filter((each) => each.prompt.id !== prompt.id));
  await inTable("outbox", "readwrite", (store) => store.delete(prompt.id));
  flush();
}

async function deliver(entry: Outgoing): Promise<void> {
  const { project, chat, prompt, options } = entry;
  try {
    if (options) {
      await ask("chat.start", { project, chat, options });
      await save({ ...entry, options: undefined });
      return;
    }
    await ask("chat.send", { project, chat, prompt });
    await discard(entry);
  } catch (thrown) {
    const failure = asFailure(thrown);
    if (isTransient(failure)) await delay(300);
    else await save({ ...entry, failure: { code: failure.code, message: failure.message } });
  }
}

function nextToSend(): Outgoing | undefined {
  const held = new Set(
    outbox
      .get()
      .filter((each) => each.failure)
      .map((each) => each.chat),
  );
  return outbox.get().find((each) => !held.has(each.chat));
}

const flush = coalesce(async () => {
  for (let next = nextToSend(); next; next = nextToSend()) await deliver(next);
}, 0);

/** Ends once the prompt is safe in the browser. */
export async function sendPrompt(
  target: InChat,
  content: Omit<Prompt, "id">,
  options?: ChatOptions,
): Promise<void> {
  lastCreatedMs = Math.max(lastCreatedMs + 1, Date.now());
  await save({
    ...target,
    prompt: { ...content, id: crypto.randomUUID() },
    options,
    createdMs: lastCreatedMs,
  });
  flush();
}

export async function resend(entry: Outgoing): Promise<void> {
  await save({ ...entry, failure: undefined });
  flush();
}

/**
 * Takes up what a closed page has left. A prompt from long ago waits for its sender, who may no
 * longer expect it to run.
 */
export async function loadOutbox(): Promise<void> {
  const left = await inTable<Outgoing[]>("outbox", "readonly", (store) => store.getAll());
  const late = {
    code: "late",
    message:
      "the page was closed before the daemon confirmed this prompt. Sending it again cannot run it twice",
  };
  const isRecent = (entry: Outgoing): boolean => Date.now() - entry.createdMs < 10 * 60_000;
  outbox.set(
    left
      .map((entry) => (isRecent(entry) ? entry : { ...entry, failure: entry.failure ?? late }))
      .sort((a, b) => a.createdMs - b.createdMs),
  );
  flush();
}
