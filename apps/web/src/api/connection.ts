// The page's one WebSocket. `services/web/page_connection.hpp` describes its messages.

import { Store } from "../state/store";
import { parseJson } from "./json";
import { signChallenge, takeLinkSecret } from "./login";
import type { Login, Operation, Params, Result } from "./operations";

/** A failure as the daemon reports it. */
export class Failure extends Error {
  readonly code: string;
  readonly mayHaveRun: boolean;

  constructor(code: string, message: string, mayHaveRun = false) {
    super(message);
    this.code = code;
    this.mayHaveRun = mayHaveRun;
  }
}

export function asFailure(thrown: unknown): Failure {
  return thrown instanceof Failure
    ? thrown
    : new Failure("page", thrown instanceof Error ? thrown.message : String(thrown));
}

export interface RequestOptions {
  signal?: AbortSignal;
  bytes?: Uint8Array<ArrayBuffer> | string;
  onReport?: (report: unknown) => void;
  /** Gets the bytes that come with the result, just before it. */
  onBytes?: (bytes: Uint8Array<ArrayBuffer>) => void;
}

interface OpenRequest extends RequestOptions {
  op: string;
  params: unknown;
  repeats: boolean;
  resolve: (result: unknown) => void;
  reject: (failure: Failure) => void;
}

interface Incoming {
  challenge?: string;
  id?: number;
  report?: unknown;
  result?: unknown;
  error?: { code: string; message: string; delivery: string };
}

export interface ConnectionState {
  isOpen: boolean;
  /** Stays set while the page reconnects. */
  me?: Login;
  /** Why this browser is not logged in. */
  refusal?: string;
}

export const connection = new Store<ConnectionState>({ isOpen: false });

const loginEnded = 4001;
const pingIntervalMs = 15_000;
const requests = new Map<number, OpenRequest>();
let socket: WebSocket | undefined;
let linkSecret = "";
let lastId = 0;
let failures = 0;
let hasHeard = true;
let retry: number | undefined;

function transmit(
  id: number | undefined,
  { op, params, bytes }: Pick<OpenRequest, "op" | "params" | "bytes">,
): void {
  const message = JSON.stringify({ id, op, params });
  if (bytes === undefined) socket?.send(message);
  else if (typeof bytes === "string")
    socket?.send(new TextEncoder().encode(`${message}\n${bytes}`));
  else socket?.send(new Blob([message, "\n", bytes]));
}

function enqueue(
  request: Omit<OpenRequest, "resolve" | "reject">,
  sendsNow: boolean,
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const id = ++lastId;
    const { signal } = request;
    const cancel = (): void => {
      if (requests.delete(id) && connection.get().isOpen)
        transmit(undefined, { op: "cancel", params: { id } });
      reject(new Failure("cancelled", "cancelled", !request.repeats));
    };
    if (signal?.aborted) {
      cancel();
      return;
    }
    const settling =
      <T>(settle: (outcome: T) => void) =>
      (outcome: T): void => {
        signal?.removeEventListener("abort", cancel);
        settle(outcome);
      };
    signal?.addEventListener("abort", cancel);
    requests.set(id, { ...request, resolve: settling(resolve), reject: settling(reject) });
    if (sendsNow) transmit(id, request);
  });
}

/** For a request that is harmless to repeat. It waits for a connection, and outlasts a lost one. */
export function ask<O extends Operation>(
  op: O,
  params: Params<O>,
  options: RequestOptions = {},
): Promise<Result<O>> {
  return enqueue({ ...options, op, params, repeats: true }, connection.get().isOpen);
}

/** For any other request, which is sent at most once. */
export function act<O extends Operation>(
  op: O,
  params: Params<O>,
  options: RequestOptions = {},
): Promise<Result<O>> {
  if (!connection.get().isOpen)
    return Promise.reject(
      new Failure("unreachable", "The page is not connected, so nothing was done."),
    );
  return enqueue({ ...options, op, params, repeats: false }, true);
}

/** Sends a request that needs no answer, or drops it if there is no connection. */
export function tell<O extends Operation>(
  op: O,
  params: Params<O>,
  bytes?: RequestOptions["bytes"],
): void {
  if (connection.get().isOpen) transmit(undefined, { op, params, bytes });
}

async function logIn(challenge: string): Promise<void> {
  const own = socket;
  try {
    const params = { ...(await signChallenge(challenge)), link: linkSecret };
    if (socket !== own) return;
    const me = (await enqueue({ op: "login", params, repeats: false }, true)) as Login;
    linkSecret = "";
    failures = 0;
    // An upgraded daemon no longer has this page's other files. Drafts and unsent prompts are saved.
    const before = connection.get().me;
    if (before && (before.build !== me.build || before.id !== me.id)) location.reload();
    for (const [id, request] of requests) transmit(id, request);
    connection.set({ isOpen: true, me });
  } catch (thrown) {
    if (socket === own) refuse(asFailure(thrown).message);
  }
}

function refuse(refusal: string): void {
  abandonSocket();
  connection.set({ isOpen: false, refusal });
}

function receive(data: string | ArrayBuffer): void {
  hasHeard = true;
  const all = typeof data === "string" ? undefined : new Uint8Array(data);
  const end = all?.indexOf(10) ?? 0;
  const message = parseJson(
    typeof data === "string" ? data : new TextDecoder().decode(all?.subarray(0, end)),
  ) as Incoming;
  if (message.challenge) {
    void logIn(message.challenge);
    return;
  }
  const request = requests.get(message.id ?? 0);
  if (message.report !== undefined) {
    request?.onReport?.(message.report);
    return;
  }
  requests.delete(message.id ?? 0);
  if (all) request?.onBytes?.(all.subarray(end + 1));
  const { error } = message;
  if (error)
    request?.reject(new Failure(error.code, error.message, error.delivery === "may_have_run"));
  else request?.resolve(message.result);
}

function abandonSocket(): void {
  if (socket) socket.onmessage = socket.onclose = null;
  socket?.close();
  socket = undefined;
  for (const [id, request] of requests) {
    if (request.repeats) continue;
    requests.delete(id);
    request.reject(new Failure("connection_lost", "The connection was lost.", true));
  }
}

function reconnectLater(): void {
  abandonSocket();
  connection.set({ isOpen: false, me: connection.get().me });
  retry = setTimeout(open, Math.min(50 * 2 ** failures++, 2000));
}

function open(): void {
  clearTimeout(retry);
  if (socket) return;
  hasHeard = true;
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/socket`);
  socket.binaryType = "arraybuffer";
  socket.onmessage = (event: MessageEvent<string | ArrayBuffer>) => receive(event.data);
  socket.onclose = ({ code }) => {
    if (code === loginEnded) refuse("your login has ended");
    else reconnectLater();
  };
}

/** A connection that has gone silent, as after a change of network, never closes by itself. */
function checkLiveness(): void {
  if (!socket) return;
  if (!hasHeard && socket.bufferedAmount === 0) {
    reconnectLater();
    return;
  }
  hasHeard = false;
  act("ping", {}).catch(() => undefined);
}

export function connect(): void {
  linkSecret = takeLinkSecret();
  open();
  setInterval(checkLiveness, pingIntervalMs);
  const wake = (): void => {
    if (!connection.get().refusal) open();
  };
  addEventListener("online", wake);
  document.addEventListener("visibilitychange", wake);
  // A link that is pasted into this tab differs from its address only in the fragment.
  addEventListener("hashchange", () => {
    if (location.hash.includes("login=")) location.reload();
  });
}

/** Whether a request that failed like this should be repeated, because the daemon is restarting. */
export function isTransient(failure: Failure): boolean {
  return ["cancelled", "connection_lost", "unreachable"].includes(failure.code);
}

export function delay(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
