import { ArrowUp, FileText, Paperclip, Square, X } from "lucide-react";
import {
  useLayoutEffect,
  useRef,
  useState,
  type JSX,
  type KeyboardEvent,
  type ReactNode,
} from "react";

import { act } from "../api/connection";
import type { InChat } from "../api/operations";
import { useQuery } from "../api/query";
import { isPhone } from "../state/appearance";
import { useStore } from "../state/store";
import { InlineImage } from "../text/Content";
import { Button, IconButton } from "../ui/Button";
import { useSuggestions, type Suggestion } from "../ui/Listbox";
import { attempt } from "../ui/toasts";
import { slashCommands } from "./actions";
import { attachFiles, draftOf, type Draft } from "./drafts";

interface ComposerProps {
  target: InChat;
  isBusy: boolean;
  engineCommands: readonly string[];
  send: (draft: Draft) => Promise<void>;
  /** The chat's options. */
  children: ReactNode;
}

export function Composer({
  target,
  isBusy,
  engineCommands,
  send,
  children,
}: ComposerProps): JSX.Element {
  const store = draftOf(target);
  const draft = useStore(store);
  const { text, attachments } = draft;
  const box = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const isSending = useRef(false);
  const [caret, setCaret] = useState(0);
  const [dismissed, setDismissed] = useState<string>();
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "0";
    box.current.style.height = `${box.current.scrollHeight}px`;
  }, [text]);

  const typed = dismissed === text ? "" : text.slice(0, caret);
  const mention = /(?:^|\s)@([^\s"]*)$/.exec(typed)?.[1];
  const command = /^\/([\w:-]*)$/.exec(typed)?.[1];
  const files = useQuery(
    "files.find",
    mention === undefined ? undefined : { project: target.project, query: mention },
    [],
    { keepsLast: true },
  );
  const complete = (replaced: string, word: string) => (): void => {
    box.current?.setRangeText(`${word} `, caret - replaced.length, caret, "end");
    store.set({ ...draft, text: box.current?.value ?? text });
    setCaret(box.current?.selectionEnd ?? 0);
  };
  const commands = [
    ...slashCommands,
    ...engineCommands
      .filter((name) => !slashCommands.some((own) => own.name === name))
      .map((name) => ({ name, hint: "The engine's command" })),
  ];
  const items: Suggestion[] =
    mention !== undefined
      ? (files.data ?? []).map((path) => ({
          label: path,
          run: complete(mention, /\s/.test(path) ? `"${path}"` : path),
        }))
      : command === undefined
        ? []
        : commands
            .filter(({ name }) => name.startsWith(command))
            .map(({ name, hint }) => ({ label: `/${name}`, hint, run: complete(command, name) }));
  const suggestions = useSuggestions(
    "completions",
    mention === undefined ? "Commands" : "Files",
    typed,
    items,
  );

  const isEmpty = !text.trim() && attachments.length === 0;
  const submit = (): void => {
    if (isEmpty || isSending.current) return;
    const [, name, argument = ""] = /^\/(\w+)(?:\s+(.*?))?\s*$/s.exec(text) ?? [];
    const own = target.chat ? slashCommands.find((each) => each.name === name)?.run : undefined;
    own?.(target, argument);
    isSending.current = true;
    // The draft goes only once the prompt is stored, and what was typed meanwhile stays.
    const sent = (own ? Promise.resolve() : send(draft)).then(() => {
      const now = store.get();
      store.set({
        text: now.text.startsWith(text) ? now.text.slice(text.length) : now.text,
        attachments: own ? attachments : [],
      });
    });
    attempt(sent.finally(() => (isSending.current = false)));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const isWholeCommand = event.key === "Enter" && commands.some(({ name }) => name === command);
    if (!isWholeCommand && suggestions.onKeyDown(event)) return;
    if (event.key === "Escape") setDismissed(text);
    if (
      event.key !== "Enter" ||
      event.shiftKey ||
      event.nativeEvent.isComposing ||
      (isPhone.get() && matchMedia("(pointer: coarse)").matches)
    )
      return;
    event.preventDefault();
    submit();
  };
  const attach = (list: FileList | null): void => {
    attempt(attachFiles(store, [...(list ?? [])]));
  };
  return (
    <div className="composer">
      {suggestions.list}
      {attachments.length > 0 && (
        <ul className="attachments" aria-label="Attachments">
          {attachments.map((each, index) => (
            <li key={index} className="chip">
              {each.mimeType.startsWith("image/") ? (
                <InlineImage {...each} />
              ) : (
                <>
                  <FileText aria-hidden /> {each.name}
                </>
              )}
              <IconButton
                icon={X}
                label={`Remove ${each.name}`}
                onClick={() => store.set({ text, attachments: attachments.toSpliced(index, 1) })}
              />
            </li>
          ))}
        </ul>
      )}
      <textarea
        ref={box}
        id="prompt"
        aria-label="Prompt"
        rows={1}
        autoFocus={!isPhone.get()}
        value={text}
        {...suggestions.controls}
        placeholder={
          isBusy ? "Queue the next prompt" : "What should the agent do? @ for files, / for commands"
        }
        onChange={({ target: field }) => {
          store.set({ text: field.value, attachments });
          setCaret(field.selectionEnd);
        }}
        onSelect={({ currentTarget }) => setCaret(currentTarget.selectionEnd)}
        onKeyDown={onKeyDown}
        onPaste={(event) => {
          // An office program copies a picture of its text along with the text.
          if (
            event.clipboardData.files.length === 0 ||
            event.clipboardData.types.includes("text/rtf")
          )
            return;
          event.preventDefault();
          attach(event.clipboardData.files);
        }}
      />
      <div className="composer-bar">
        <IconButton icon={Paperclip} label="Attach files" onClick={() => picker.current?.click()} />
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ target: field }) => {
            attach(field.files);
            field.value = "";
          }}
        />
        {children}
        {isBusy && (
          <Button icon={Square} onClick={() => attempt(act("chat.cancel", target))}>
            Stop
          </Button>
        )}
        <Button
          icon={ArrowUp}
          tone="primary"
          className="icon-only"
          aria-label={isBusy ? "Queue" : "Send"}
          title={isBusy ? "Queue" : "Send"}
          disabled={isEmpty}
          onClick={submit}
        />
      </div>
    </div>
  );
}
