// Follows one chat from its end, and loads what is earlier on demand.

import type { ChatStatus } from "../api/chatTypes";
import { asFailure, ask, delay, isTransient, type Failure } from "../api/connection";
import type { InChat } from "../api/operations";
import { coalesce, onChange } from "../api/query";
import { Store } from "../state/store";
import { Transcript, type Row } from "./transcript";

export interface ChatView {
  /** Undefined until the chat's end has been loaded. */
  rows?: readonly Row[];
  /** Whether the last change added rows before the others. */
  wasPrepended?: boolean;
  hasEarlier?: boolean;
  engineCommands?: readonly string[];
  status?: ChatStatus;
  failure?: Failure;
}

const leastRowsPerLoad = 20;

export class ChatSubscription {
  readonly view = new Store<ChatView>({});
  readonly #target: InChat;
  readonly #transcript = new Transcript();
  readonly #stop = new AbortController();
  /** The first event that has been loaded, or 1 if none is earlier. */
  #first = 0;
  #last = 0;
  #isLoadingEarlier = false;

  constructor(target: InChat) {
    this.#target = target;
  }

  /** Gives the function that ends it. */
  start(): () => void {
    const refreshStatus = coalesce(
      () =>
        this.#persist(async (signal) => {
          this.#update({ status: await ask("chat.status", this.#target, { signal }) });
        }),
      10,
    );
    const unsubscribe = onChange(["chats"], refreshStatus);
    refreshStatus();
    void this.loadEarlier().then(() =>
      this.#persist((signal) => this.#follow(signal, refreshStatus)),
    );
    return () => {
      unsubscribe();
      this.#stop.abort();
    };
  }

  async loadEarlier(): Promise<void> {
    if (this.#isLoadingEarlier || this.#first === 1) return;
    this.#isLoadingEarlier = true;
    await this.#persist(async (signal) => {
      // Rows are shown after each load, because the list must hear of each end's changes apart.
      for (let added = 0; added < leastRowsPerLoad && this.#first !== 1;) {
        const events = await ask(
          "chat.earlier",
          { ...this.#target, before: this.#first },
          { signal },
        );
        const before = this.#transcript.rows.length;
        this.#first = events[0]?.sequence ?? 1;
        this.#last ||= events.at(-1)?.sequence ?? 0;
        this.#transcript.prepend(events);
        added += this.#transcript.rows.length - before;
        this.#publish(true);
      }
    });
    this.#isLoadingEarlier = false;
  }

  async #follow(signal: AbortSignal, refreshStatus: () => void): Promise<void> {
    while (this.#first !== 0) {
      const events = await ask("chat.events", { ...this.#target, after: this.#last }, { signal });
      this.#last = events.at(-1)?.sequence ?? this.#last;
      this.#transcript.append(events);
      this.#publish(false);
      if (
        events.some(
          ({ message }) =>
            message.type === "control_request" || message.type === "control_cancel_request",
        )
      )
        refreshStatus();
      // What comes within one frame is then drawn together.
      await delay(document.hidden ? 0 : 16);
    }
  }

  /** Repeats `work` while the daemon restarts, and shows any other failure. */
  async #persist(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const { signal } = this.#stop;
    for (;;) {
      try {
        await work(signal);
        return;
      } catch (thrown) {
        const failure = asFailure(thrown);
        if (signal.aborted) return;
        if (!isTransient(failure)) {
          this.#update({ failure });
          return;
        }
        await delay(300);
      }
    }
  }

  #publish(wasPrepended: boolean): void {
    const { rows, engineCommands } = this.#transcript;
    this.#update({ rows, engineCommands, wasPrepended, hasEarlier: this.#first > 1 });
  }

  #update(changes: ChatView): void {
    this.view.set({ ...this.view.get(), ...changes });
  }
}
