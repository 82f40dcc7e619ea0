// `docs/chat-api.md` describes most of these.

import type { Fields } from "./json";

export type Mode = "ask" | "accept-edits" | "plan";

export interface ChatOptions {
  engine?: string;
  account?: string;
  model?: string;
  effort?: string;
  mode?: Mode;
}

export interface Chat extends ChatOptions {
  id: string;
  project: string;
  title: string;
  state: "idle" | "running" | "waiting";
  turns: number;
  queued: number;
  head: number;
  updatedMs: number;
  costUsd?: number;
  leastCostUsd?: number;
}

export interface ChatEvent {
  sequence: number;
  turn: number;
  /** A message of the Claude Agent SDK. */
  message: Fields;
}

export interface Attachment {
  mimeType: string;
  data: string;
  name: string;
}
export interface Prompt {
  id: string;
  text: string;
  attachments: Attachment[];
}

export interface Question {
  text: string;
  header: string;
  choices: { label: string; description: string }[];
  multiple: boolean;
}

export interface OpenRequest {
  id: string;
  tool: string;
  input: unknown;
  reason: string;
  questions: Question[];
  canRemember: boolean;
  isSubagent: boolean;
}

export interface Answer {
  allow: boolean;
  message?: string;
  answers?: string[][];
  remember?: "call" | "tool";
}

export interface ChatStatus {
  chat: Chat;
  queue: { turn: number; title: string; author: string }[];
  requests: OpenRequest[];
  /** The turns that lead to the head, as ranges. */
  branch: [number, number][];
}

export interface FileChange {
  path: string;
  change: "added" | "modified" | "deleted";
  patch?: string;
  conflict?: string;
}
export interface SkippedPath {
  path: string;
  reason: string;
}
export interface ChatDiff {
  changes: FileChange[];
  skipped: SkippedPath[];
  missing: string[];
}

export interface Turn {
  turn: number;
  parent: number;
  title: string;
  files: number;
  problem?: string;
}

export interface Checkpoints {
  head: number;
  turns: Turn[];
  restores: {
    number: number;
    from: number;
    to: number;
    undoes: number;
    files: number;
    problem?: string;
  }[];
  skipped: SkippedPath[];
}

export interface RestoreOptions {
  to: string;
  only?: "files" | "conversation";
  preview?: boolean;
  force?: boolean;
  digest?: string;
}

export interface RestorePlan extends ChatDiff {
  turn: number;
  head: number;
  digest: string;
  complete: boolean;
  restore?: number;
}

export interface Account {
  name: string;
  credentials: "login" | "variables" | "own" | "unknown" | "none";
  hasFolder: boolean;
}

export interface Engine {
  name: string;
  title: string;
  npmPackage: string;
  isInstalled: boolean;
  canLogIn: boolean;
  accounts: Account[];
}
