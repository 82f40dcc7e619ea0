import { Clock, X } from "lucide-react";
import type { JSX } from "react";

import type { ChatStatus } from "../api/chatTypes";
import { act } from "../api/connection";
import type { InChat } from "../api/operations";
import { useMe } from "../api/query";
import { navigate } from "../state/route";
import { Button, IconButton } from "../ui/Button";
import { asSentence } from "../ui/format";
import { Notice, Spinner } from "../ui/Notice";
import { attempt } from "../ui/toasts";
import { addToDraft } from "./drafts";
import { discard, resend, type Outgoing } from "./outbox";
import { Remedy } from "./RowView";

function Unsent({ entry }: { entry: Outgoing }): JSX.Element {
  const { prompt, failure } = entry;
  if (!failure)
    return (
      <li className="waiting-prompt appears-late">
        <Spinner label="Sending" />
        <span className="ellipsis">{prompt.text}</span>
      </li>
    );
  const isLate = failure.code === "late";
  const edit = (): void => {
    if (entry.options || failure.code === "unknown_chat") navigate({ chat: "" }, "replace");
    addToDraft(prompt);
    attempt(discard(entry));
  };
  return (
    <li role="alert">
      <Notice tone="error">
        <p className="ellipsis">
          <strong>{isLate ? "May have been sent:" : "Not sent:"}</strong> {prompt.text}
        </p>
        <p>{asSentence(failure.message)}</p>
        <div className="row wrap">
          <Remedy code={failure.code} />
          <Button onClick={() => attempt(resend(entry))}>Send it again</Button>
          <Button onClick={edit}>{isLate ? "Edit it as a new prompt" : "Edit it"}</Button>
        </div>
      </Notice>
    </li>
  );
}

/** The prompts that wait for their turn, and those that this browser has yet to deliver. */
export function WaitingPrompts({
  target,
  queue,
  unsent,
}: {
  target: InChat;
  queue: ChatStatus["queue"];
  unsent: readonly Outgoing[];
}): JSX.Element {
  const { canChange } = useMe();
  return (
    <ul className="waiting-prompts" aria-label="Queued prompts">
      {queue.map(({ turn, title, author }) => (
        <li key={turn} className="waiting-prompt">
          <Clock aria-hidden />
          <span className="ellipsis grow">{title}</span>
          <small>{author ? `Queued by ${author}` : "Queued"}</small>
          {canChange && (
            <IconButton
              icon={X}
              label={`Cancel "${title}"`}
              onClick={() => attempt(act("chat.unqueue", { ...target, turn }))}
            />
          )}
        </li>
      ))}
      {unsent.map((entry) => (
        <Unsent key={entry.prompt.id} entry={entry} />
      ))}
    </ul>
  );
}
