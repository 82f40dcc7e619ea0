// Turns a chat's events into the rows that are shown. It can take later events and earlier ones.

import type { ChatEvent } from "../api/chatTypes";
import { fieldsOf, listOf, textOf, type Fields } from "../api/json";

interface RowBase {
  key: string;
  turn: number;
  /** Grows whenever the row, or one within it, is changed. */
  version: number;
  /** The call of the sub-agent that it belongs to. */
  parent?: CallRow;
  /** Whether the reader has unfolded it. This outlasts its element. */
  isOpen?: boolean;
}

export interface PromptRow extends RowBase {
  kind: "prompt";
  text: string;
  attachments: unknown[];
  author: string;
}
export interface TextRow extends RowBase {
  kind: "text" | "thinking";
  text: string;
  isGrowing: boolean;
}

export interface CallRow extends RowBase {
  kind: "call";
  name: string;
  input: Fields;
  result?: { text: string; attachments: unknown[]; isError: boolean };
  /** Such as "Allowed by Ada". */
  decision?: string;
  children: Row[];
}

export interface MessageRow extends RowBase {
  kind: "notice" | "result";
  message: Fields;
}

export type Row = PromptRow | TextRow | CallRow | MessageRow;

const shownNotices = new Set([
  "checkpoint",
  "restored",
  "configured",
  "waiting_for_engine",
  "history_replayed",
  "api_retry",
  "compact_boundary",
]);

function splitContent(content: unknown): { text: string; attachments: unknown[] } {
  const blocks =
    typeof content === "string" ? [{ type: "text", text: content }] : listOf(content).map(fieldsOf);
  return {
    text: blocks
      .filter((block) => block.type === "text")
      .map((block) => textOf(block.text))
      .join("\n"),
    attachments: blocks.filter((block) => block.type !== "text"),
  };
}

function touch(row: Row | undefined): void {
  for (let changed = row; changed; changed = changed.parent) changed.version++;
}

export class Transcript {
  rows: Row[] = [];
  /** The engine's own slash commands, once it has named them. */
  engineCommands: string[] = [];
  readonly #calls = new Map<string, CallRow>();
  /** The call that each request is about, or an empty id. */
  readonly #requests = new Map<string, string>();
  /** Rows that are streaming in, until their message comes. */
  #previews: TextRow[] = [];
  /** Events about calls or requests that are earlier than all that has been loaded. */
  #orphans: ChatEvent[] = [];

  append(events: readonly ChatEvent[]): void {
    const rows = [...this.rows];
    for (const event of events) if (!this.#apply(event, rows, true)) this.#orphans.push(event);
    this.rows = rows;
  }

  prepend(events: readonly ChatEvent[]): void {
    const rows: Row[] = [];
    this.#orphans = [...events, ...this.#orphans].filter(
      (event) => !this.#apply(event, rows, false),
    );
    this.rows = [...rows, ...this.rows];
  }

  /** False if the event has to wait for earlier ones. */
  #apply(event: ChatEvent, top: Row[], isLatest: boolean): boolean {
    const { message, turn, sequence } = event;
    const parentId = textOf(message.parent_tool_use_id);
    const parent = this.#calls.get(parentId);
    if (parentId && !parent) return false;
    const rows = parent?.children ?? top;
    const base = (index: number): RowBase => ({
      key: `${sequence}.${index}`,
      turn,
      version: 0,
      parent,
    });
    const content = fieldsOf(message.message).content;
    touch(parent);
    switch (message.type) {
      case "stream_event":
        if (!parent) this.#preview(fieldsOf(fieldsOf(message.event).delta), base(0), rows);
        return true;
      case "assistant":
        listOf(content).forEach((block, index) =>
          this.#addBlock(fieldsOf(block), base(index), rows, isLatest && !parent),
        );
        return true;
      case "user": {
        const results = listOf(content)
          .map(fieldsOf)
          .filter((block) => block.type === "tool_result");
        if (results.length === 0 && !parent)
          rows.push({
            ...base(0),
            kind: "prompt",
            ...splitContent(content),
            author: textOf(message.author),
          });
        return results.map((block) => this.#addResult(block)).every(Boolean);
      }
      case "control_request":
        this.#requests.set(
          textOf(message.request_id),
          textOf(fieldsOf(message.request).tool_use_id),
        );
        return true;
      case "control_cancel_request": {
        const callId = this.#requests.get(textOf(message.request_id));
        if (!message.author) return true;
        if (callId !== "")
          return this.#decide(callId ?? "", message.allowed === true, textOf(message.author));
        rows.push({ ...base(0), kind: "notice", message: { ...message, subtype: "answered" } });
        return true;
      }
      case "result":
        if (isLatest && !parent)
          for (const row of this.#previews.splice(0)) {
            row.isGrowing = false;
            touch(row);
          }
        if (!parent) rows.push({ ...base(0), kind: "result", message });
        return true;
      default:
        if (message.subtype === "allowed_by_rule" && message.tool_use_id)
          return this.#decide(textOf(message.tool_use_id), true, "a remembered answer");
        if (message.subtype === "init" && (isLatest || this.engineCommands.length === 0))
          this.engineCommands = listOf(message.slash_commands).map(textOf);
        if (
          message.subtype === "checkpoint" &&
          !message.error &&
          !message.changed_count &&
          !message.skipped_count
        )
          return true;
        if (shownNotices.has(textOf(message.subtype)))
          rows.push({ ...base(0), kind: "notice", message });
        return true;
    }
  }

  #preview(delta: Fields, base: RowBase, rows: Row[]): void {
    const kind = delta.type === "thinking_delta" ? "thinking" : "text";
    const text = textOf(delta[kind]);
    const last = this.#previews.at(-1);
    if (last?.kind === kind) {
      last.text += text;
      touch(last);
    } else if (text) {
      const row: TextRow = { ...base, kind, text, isGrowing: true };
      this.#previews.push(row);
      rows.push(row);
    }
  }

  #addBlock(block: Fields, base: RowBase, rows: Row[], mayBePreviewed: boolean): void {
    if (block.type === "tool_use") {
      const row: CallRow = {
        ...base,
        kind: "call",
        name: textOf(block.name),
        input: fieldsOf(block.input),
        children: [],
      };
      this.#calls.set(textOf(block.id), row);
      rows.push(row);
    }
    if (block.type !== "text" && block.type !== "thinking") return;
    const kind = block.type;
    const text = textOf(block[kind]);
    const preview = mayBePreviewed ? this.#previews.find((row) => row.kind === kind) : undefined;
    this.#previews = this.#previews.filter((row) => row !== preview);
    if (preview) touch(Object.assign(preview, { text, isGrowing: false }));
    else if (text) rows.push({ ...base, kind, text, isGrowing: false });
  }

  #addResult(block: Fields): boolean {
    const call = this.#calls.get(textOf(block.tool_use_id));
    if (call) call.result = { ...splitContent(block.content), isError: block.is_error === true };
    touch(call);
    return call !== undefined;
  }

  #decide(callId: string, isAllowed: boolean, by: string): boolean {
    const call = this.#calls.get(callId);
    const verb = call?.name === "AskUserQuestion" ? "Answered" : "Allowed";
    if (call) call.decision = `${isAllowed ? verb : "Denied"} by ${by}`;
    touch(call);
    return call !== undefined;
  }
}
