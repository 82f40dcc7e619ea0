// Keeps what components show up to date, by asking again when the daemon says that it has changed.

import { useEffect, useState } from "react";

import { useStore } from "../state/store";
import { act, asFailure, ask, connection, delay, type Failure } from "./connection";
import type { Login, Operation, Params, Result } from "./operations";

export type Topic =
  | "chats"
  | "people"
  | "servers"
  | "calls"
  | "accounts"
  | "terminals"
  | "files"
  | "preview"
  | "tunnels";

/** `undefined` stands for every topic. */
const listeners = new Set<(topics: readonly string[] | undefined) => void>();
let followed: Login | undefined;

async function followChanges(login: Login): Promise<void> {
  for (let after = login.revision; ;) {
    const { revision, topics } = await act("changes", { after });
    after = revision;
    for (const listener of listeners) listener(topics);
    await delay(20);
  }
}

connection.subscribe(() => {
  const { isOpen, me } = connection.get();
  if (!isOpen || !me || me === followed) return;
  if (followed) for (const listener of listeners) listener(undefined);
  // This ends with the connection.
  followChanges((followed = me)).catch(() => undefined);
});

/** Calls `listener` when one of the topics has changed, and after a reconnect. */
export function onChange(topics: readonly Topic[], listener: () => void): () => void {
  const filter = (changed: readonly string[] | undefined): void => {
    if (!changed || topics.some((topic) => changed.includes(topic))) listener();
  };
  listeners.add(filter);
  return () => listeners.delete(filter);
}

/** Gives a function that runs `work` now, or once more after the run that is under way. */
export function coalesce(work: () => Promise<void>, pauseMs: number): () => void {
  let isRunning = false;
  let isDue = false;
  const run = async (): Promise<void> => {
    for (isRunning = true; isDue;) {
      isDue = false;
      await work();
      await delay(pauseMs);
    }
    isRunning = false;
  };
  return () => {
    isDue = true;
    if (!isRunning) void run();
  };
}

export interface Query<T> {
  data: T | undefined;
  failure: Failure | undefined;
  reload: () => void;
}

interface QueryOptions {
  /** Also asks again at this interval, while the page is visible. */
  everyMs?: number;
  /** Shows the answer for the last parameters until the new one comes. */
  keepsLast?: boolean;
  /** Waits this long before it asks, for parameters that change with each key. */
  afterMs?: number;
  /** Asks again when this changes. */
  version?: unknown;
}

/** Asks nothing while `params` is undefined. */
export function useQuery<O extends Operation>(
  op: O,
  params: Params<O> | undefined,
  topics: readonly Topic[] = [],
  { everyMs, keepsLast, afterMs, version }: QueryOptions = {},
): Query<Result<O>> {
  const key = params && JSON.stringify(params);
  const topicList = topics.join();
  const [state, setState] = useState<{ key?: string; data?: Result<O>; failure?: Failure }>({});
  const [reloads, setReloads] = useState(0);
  useEffect(() => {
    if (key === undefined) return;
    const stop = new AbortController();
    const refresh = coalesce(async () => {
      try {
        setState({
          key,
          data: await ask(op, JSON.parse(key) as Params<O>, { signal: stop.signal }),
        });
      } catch (thrown) {
        if (!stop.signal.aborted)
          setState((last) => ({
            key,
            data: last.key === key ? last.data : undefined,
            failure: asFailure(thrown),
          }));
      }
    }, 120);
    const wait = afterMs && setTimeout(refresh, afterMs);
    if (!wait) refresh();
    const unsubscribe = onChange(topicList.split(",") as Topic[], refresh);
    const timer =
      everyMs &&
      setInterval(() => {
        if (!document.hidden) refresh();
      }, everyMs);
    return () => {
      stop.abort();
      unsubscribe();
      clearTimeout(wait);
      clearInterval(timer);
    };
  }, [op, key, topicList, everyMs, afterMs, reloads, version]);
  const isCurrent = state.key === key;
  return {
    data: isCurrent || (keepsLast && key) ? state.data : undefined,
    failure: isCurrent ? state.failure : undefined,
    reload: () => setReloads(reloads + 1),
  };
}

/** Requires that the page has logged in. */
export function useMe(): Login & { canChange: boolean; isOwner: boolean } {
  const { me } = useStore(connection);
  const known = me ?? {
    id: "",
    name: "",
    role: "viewer",
    project: "",
    linkLeftFor: "",
    build: "",
    revision: 0,
  };
  return { ...known, canChange: known.role !== "viewer", isOwner: known.role === "owner" };
}
