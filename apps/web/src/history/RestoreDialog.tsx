import { useState, type JSX } from "react";

import type { RestoreOptions, RestorePlan } from "../api/chatTypes";
import { act, Failure } from "../api/connection";
import type { InChat } from "../api/operations";
import { useQuery } from "../api/query";
import { restoreChat } from "../chat/actions";
import { FormDialog } from "../ui/Dialog";
import { asSentence, counted } from "../ui/format";
import { Loaded, Notice } from "../ui/Notice";
import { Badge } from "../ui/Panel";
import { toast } from "../ui/toasts";
import { SkippedPaths } from "./HistoryPanel";

const verbs = { added: "create", modified: "rewrite", deleted: "delete" };
const parts = [
  [undefined, "Files and conversation"],
  ["files", "Only the files"],
  ["conversation", "Only the conversation"],
] as const;
const mostListed = 500;

function stateName(turn: number): string {
  return turn > 0 ? `the state after turn ${turn}` : "the start of the chat";
}

function Plan({ plan }: { plan: RestorePlan }): JSX.Element {
  const conflicts = plan.changes.filter((change) => change.conflict);
  const changes = [...conflicts, ...plan.changes.filter((change) => !change.conflict)];
  return (
    <>
      <p>
        This goes to {stateName(plan.turn)}, and changes{" "}
        {changes.length > 0 ? counted(changes.length, "path") : "no file"}. Everything is saved
        first, so you can undo it.
      </p>
      {conflicts.length > 0 && (
        <Notice tone="warning">
          {counted(conflicts.length, "path holds", "paths hold")} work that may not be this chat's
          own. Restoring overwrites it.
        </Notice>
      )}
      {plan.missing.map((sentence) => (
        <Notice key={sentence} tone="warning">
          {asSentence(sentence)}
        </Notice>
      ))}
      <ul className="restore-plan" aria-label="Changes">
        {changes.slice(0, mostListed).map(({ path, change, conflict }) => (
          <li key={path}>
            <Badge tone={change === "deleted" ? "error" : ""}>{verbs[change]}</Badge>{" "}
            <code>{path}</code>
            {conflict && <p className="conflict">Conflict: {conflict}</p>}
          </li>
        ))}
        {changes.length > mostListed && (
          <li className="muted">and {counted(changes.length - mostListed, "more path")}</li>
        )}
      </ul>
      <SkippedPaths title="Cannot be restored" paths={plan.skipped} />
    </>
  );
}

export default function RestoreDialog({ target, to }: { target: InChat; to: string }): JSX.Element {
  const [only, setOnly] = useState<RestoreOptions["only"]>();
  const preview = useQuery("chat.restore", { ...target, how: { to, only, preview: true } });
  const plan = preview.data;
  const needsForce =
    plan !== undefined &&
    (plan.missing.length > 0 || plan.changes.some((change) => change.conflict));
  const restore = async (): Promise<void> => {
    // With the digest, it fails unless it does just what was shown.
    const done = await act("chat.restore", {
      ...target,
      how: { to, only, force: needsForce, digest: plan?.digest },
    }).finally(preview.reload);
    if (!done.complete)
      throw new Failure(
        "incomplete",
        `some paths could not be restored: ${done.skipped.map(({ path, reason }) => `${path} (${reason})`).join(", ")}`,
      );
    const number = done.restore;
    toast({
      text: `Restored ${stateName(done.turn)}.`,
      action:
        number === undefined
          ? undefined
          : { label: "Undo", run: () => restoreChat(target, `r${number}`) },
    });
  };
  return (
    <FormDialog
      title="Restore"
      verb={needsForce ? "Overwrite and restore" : "Restore"}
      isDangerous={needsForce}
      isDisabled={!plan}
      submit={restore}
    >
      <fieldset className="row wrap">
        <legend className="visually-hidden">What to restore</legend>
        {parts.map(([part, label]) => (
          <label key={label} className="choice">
            <input
              type="radio"
              name="part"
              checked={only === part}
              onChange={() => setOnly(part)}
            />
            {label}
          </label>
        ))}
      </fieldset>
      <Loaded
        query={preview}
        loading="Working out what would change. A running turn has to end first."
      >
        {(found) => <Plan plan={found} />}
      </Loaded>
    </FormDialog>
  );
}
