import { useSyncExternalStore } from "react";

/** A value that components can follow. */
export class Store<T> {
  #value: T;
  readonly #listeners = new Set<() => void>();

  constructor(value: T) {
    this.#value = value;
  }

  readonly get = (): T => this.#value;

  set(value: T): void {
    this.#value = value;
    for (const listener of [...this.#listeners]) listener();
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };
}

export function useStore<T>(store: Store<T>): T {
  return useSyncExternalStore(store.subscribe, store.get);
}

/** Reads what this browser has saved. Storage that is blocked or damaged gives the fallback. */
export function recall<T>(key: string, fallback: T): T {
  try {
    return (JSON.parse(localStorage.getItem(key) ?? "null") as T | null) ?? fallback;
  } catch {
    return fallback;
  }
}

/** Saves a value in this browser, or forgets it for `null`. Gives whether that worked. */
export function remember(key: string, value: unknown): boolean {
  try {
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** A store that outlasts the page. */
export function preference<T>(key: string, fallback: T): Store<T> {
  const store = new Store(recall(key, fallback));
  store.subscribe(() => remember(key, store.get()));
  return store;
}

export function mediaQuery(query: string): Store<boolean> {
  const list = matchMedia(query);
  const store = new Store(list.matches);
  list.addEventListener("change", () => store.set(list.matches));
  return store;
}
