// Taking back a deletion, a discard or a replacement.

import type { JSX } from "react";

import { act, asFailure } from "../api/connection";
import type { Undoable } from "../api/panelTypes";
import { useQuery } from "../api/query";
import { Button } from "../ui/Button";
import { confirmAction, Dialog } from "../ui/Dialog";
import { asSentence, counted, formatTime, shownPath } from "../ui/format";
import { Loaded } from "../ui/Notice";
import { attempt, toast } from "../ui/toasts";

async function undoChange(project: string, undo: string): Promise<void> {
  try {
    await act("trash.undo", { project, undo });
  } catch (thrown) {
    const { code, message } = asFailure(thrown);
    if (code !== "state_lost") throw thrown;
    confirmAction(
      "Replace the newer work?",
      "Replace",
      `${asSentence(message)} What is there now goes to the trash.`,
      () => act("trash.undo", { project, undo, isForced: true }),
    );
  }
}

/** Waits for a change, and offers to take it back. */
export async function withUndo(
  project: string,
  text: string,
  change: Promise<Undoable>,
): Promise<void> {
  const { undo } = await change;
  if (undo)
    toast({ text, action: { label: "Undo", run: () => attempt(undoChange(project, undo)) } });
}

export function TrashDialog({ project }: { project: string }): JSX.Element {
  const list = useQuery("trash.list", { project }, ["files"]);
  const empty = (): void =>
    confirmAction("Empty the trash?", "Empty it", "Nothing in it can be brought back then.", () =>
      act("trash.empty", { project }),
    );
  return (
    <Dialog title="Trash">
      <div className="dialog-body">
        <p>What you delete, discard or overwrite here is kept for 30 days.</p>
        <Loaded query={list}>
          {(entries) =>
            entries.length === 0 ? (
              <p className="muted">The trash is empty.</p>
            ) : (
              <>
                <ul className="card">
                  {entries.slice(0, 200).map(({ id, title, author, paths }) => (
                    <li key={id} className="card-row">
                      <div className="grow">
                        <p className="ellipsis">
                          {title}:{" "}
                          {paths.length === 1
                            ? shownPath(paths.join())
                            : counted(paths.length, "file")}
                        </p>
                        <small>
                          {author}, {formatTime(parseInt(id))}
                        </small>
                      </div>
                      <Button onClick={() => attempt(undoChange(project, id))}>Bring back</Button>
                    </li>
                  ))}
                </ul>
                <div>
                  <Button onClick={empty}>Empty the trash</Button>
                </div>
              </>
            )
          }
        </Loaded>
      </div>
    </Dialog>
  );
}
