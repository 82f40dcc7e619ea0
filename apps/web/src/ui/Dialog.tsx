import { X } from "lucide-react";
import { Suspense, useEffect, useId, useRef, useState, type JSX, type ReactNode } from "react";

import { asFailure, type Failure } from "../api/connection";
import { Store, useStore } from "../state/store";
import { Button, IconButton } from "./Button";
import { FailureNotice, Spinner } from "./Notice";

const shown = new Store<{ id: number; content: ReactNode }>({ id: 0, content: null });

/** One dialog is open at a time. */
export function openDialog(content: ReactNode): void {
  shown.set({ id: shown.get().id + 1, content });
}

export function closeDialog(): void {
  // Closing the element itself gives the focus back to where it was.
  document.querySelector("dialog")?.close();
  openDialog(null);
}

export function DialogHost(): JSX.Element {
  const { id, content } = useStore(shown);
  return <Suspense key={id}>{content}</Suspense>;
}

export function Dialog({
  title,
  kind = "",
  children,
}: {
  title: string;
  kind?: "" | "wide" | "palette";
  children: ReactNode;
}): JSX.Element {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => {
    element.current?.showModal();
    element.current
      ?.querySelector<HTMLElement>(
        "[data-first], input:not([disabled]), textarea, .dialog-actions button",
      )
      ?.focus();
  }, []);
  return (
    <dialog
      ref={element}
      className={kind}
      aria-labelledby={titleId}
      onCancel={closeDialog}
      onPointerDown={(event) => {
        if (kind === "palette" && event.target === element.current) closeDialog();
      }}
    >
      <div className={kind === "palette" ? "visually-hidden" : "dialog-head"}>
        <h2 id={titleId}>{title}</h2>
        {kind !== "palette" && <IconButton icon={X} label="Close" onClick={closeDialog} />}
      </div>
      {children}
    </dialog>
  );
}

export interface Action {
  isBusy: boolean;
  failure: Failure | undefined;
  run: (work: () => Promise<unknown>) => void;
}

/** For an action whose progress and failure are shown in place. */
export function useAction(): Action {
  const [state, setState] = useState<{ isBusy: boolean; failure?: Failure }>({ isBusy: false });
  const run = (work: () => Promise<unknown>): void => {
    setState({ isBusy: true });
    Promise.resolve()
      .then(work)
      .then(
        () => setState({ isBusy: false }),
        (thrown: unknown) => setState({ isBusy: false, failure: asFailure(thrown) }),
      );
  };
  return { isBusy: state.isBusy, failure: state.failure, run };
}

interface FormDialogProps {
  title: string;
  /** The button's text. */
  verb: string;
  isDangerous?: boolean;
  isDisabled?: boolean;
  isWide?: boolean;
  /** The dialog closes if this succeeds, unless it has opened another. */
  submit: (fields: (name: string) => string) => Promise<unknown>;
  children: ReactNode;
}

export function FormDialog({
  title,
  verb,
  isDangerous,
  isDisabled,
  isWide,
  submit,
  children,
}: FormDialogProps): JSX.Element {
  const { isBusy, failure, run } = useAction();
  return (
    <Dialog title={title} kind={isWide ? "wide" : ""}>
      <form
        className="dialog-form"
        onSubmit={(event) => {
          event.preventDefault();
          const data = new FormData(event.currentTarget);
          const { id } = shown.get();
          if (isBusy || isDisabled) return;
          run(async () => {
            await submit((name) => (data.get(name) as string | null) ?? "");
            if (shown.get().id === id) closeDialog();
          });
        }}
      >
        <div className="dialog-body">
          {children}
          <FailureNotice failure={failure} />
        </div>
        <div className="dialog-actions">
          <Button onClick={closeDialog}>Cancel</Button>
          <Button
            type="submit"
            tone={isDangerous ? "danger" : "primary"}
            disabled={isDisabled}
            aria-busy={isBusy}
          >
            {isBusy && <Spinner />}
            {verb}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

export function Field({
  label,
  hint,
  children,
}: {
  label: string;
  hint?: ReactNode;
  children: ReactNode;
}): JSX.Element {
  return (
    <div className="field">
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <small>{hint}</small>}
    </div>
  );
}

/** Asks before something that cannot be taken back. */
export function confirmAction(
  title: string,
  verb: string,
  text: ReactNode,
  submit: () => Promise<unknown>,
): void {
  openDialog(
    <FormDialog title={title} verb={verb} isDangerous submit={submit}>
      <p>{text}</p>
    </FormDialog>,
  );
}

export function askForText(
  title: string,
  verb: string,
  label: string,
  initial: string,
  submit: (text: string) => Promise<unknown>,
): void {
  openDialog(
    <FormDialog title={title} verb={verb} submit={(fields) => submit(fields("text"))}>
      <Field label={label}>
        <input name="text" required defaultValue={initial} autoComplete="off" spellCheck={false} />
      </Field>
    </FormDialog>,
  );
}
