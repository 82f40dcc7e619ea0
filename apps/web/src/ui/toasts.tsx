import { X } from "lucide-react";
import type { JSX } from "react";

import { asFailure } from "../api/connection";
import { Store, useStore } from "../state/store";
import { Button, IconButton } from "./Button";
import { asSentence } from "./format";
import { mayHaveRunAdvice } from "./Notice";

interface Toast {
  text: string;
  isError?: boolean;
  action?: { label: string; run: () => void };
}

const toasts = new Store<readonly (Toast & { id: number })[]>([]);
let lastId = 0;

function dismiss(id: number): void {
  toasts.set(toasts.get().filter((each) => each.id !== id));
}

export function toast(added: Toast): void {
  const id = ++lastId;
  toasts.set([
    ...toasts
      .get()
      .filter((each) => each.text !== added.text)
      .slice(-3),
    { ...added, id },
  ]);
  if (!added.isError) setTimeout(() => dismiss(id), added.action ? 15_000 : 4000);
}

/** For an action with no place of its own to show a failure. */
export function attempt(action: Promise<unknown>): void {
  action.catch((thrown: unknown) => {
    const { message, mayHaveRun } = asFailure(thrown);
    toast({ text: `${asSentence(message)} ${mayHaveRun ? mayHaveRunAdvice : ""}`, isError: true });
  });
}

export function copyText(text: string): void {
  attempt(navigator.clipboard.writeText(text).then(() => toast({ text: "Copied." })));
}

export function Toasts(): JSX.Element {
  return (
    <div className="toasts" role="status" aria-label="Notifications">
      {useStore(toasts).map(({ id, text, isError, action }) => (
        <div key={id} className={isError ? "toast error" : "toast"}>
          <span>{text}</span>
          {action && (
            <Button
              onClick={() => {
                dismiss(id);
                action.run();
              }}
            >
              {action.label}
            </Button>
          )}
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(id)} />
        </div>
      ))}
    </div>
  );
}
