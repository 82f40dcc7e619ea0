import { Check, FilePen, Minus, Plus, Undo2 } from "lucide-react";
import { useState, type JSX, type ReactNode } from "react";

import { act, ask } from "../api/connection";
import type { GitStatus } from "../api/panelTypes";
import { useMe } from "../api/query";
import { showFile } from "../files/tabs";
import { withUndo } from "../files/undo";
import { recall, remember } from "../state/store";
import { Button, IconButton } from "../ui/Button";
import { confirmAction, type Action } from "../ui/Dialog";
import { counted, shownPath } from "../ui/format";
import { Empty, Notice } from "../ui/Notice";
import { FileDiff } from "./FileDiff";

export interface GitViewProps {
  project: string;
  status: GitStatus;
  /** Shows the panel's progress, and Git's words if it fails. */
  action: Action;
}

export function Group({
  title,
  actions,
  children,
}: {
  title: string;
  actions?: ReactNode;
  children: ReactNode[];
}): ReactNode {
  return (
    children.length > 0 && (
      <section aria-label={title} className="git-group">
        <div className="row">
          <h3 className="grow">{title}</h3>
          {actions}
        </div>
        <ul className="card">{children}</ul>
      </section>
    )
  );
}

function CommitForm({ project, status, action: { run, isBusy } }: GitViewProps): JSX.Element {
  const key = `commit ${project}`;
  const [message, setMessage] = useState(() => recall(key, ""));
  const [amends, setAmends] = useState(false);
  const write = (text: string): void => {
    setMessage(text);
    remember(key, text || null);
  };
  const isReady =
    !isBusy && message.trim() !== "" && (amends || status.files.some((file) => file.staged));
  const commit = (): void => {
    if (!isReady) return;
    run(async () => {
      await act("git.commit", { project, message, amends });
      write("");
      setAmends(false);
    });
  };
  const toggleAmend = (): void => {
    setAmends(!amends);
    if (!amends && !message)
      run(async () => write((await ask("git.show", { project, commit: status.head })).message));
  };
  return (
    <div className="stack">
      <textarea
        aria-label="Commit message"
        placeholder="Commit message"
        rows={2}
        value={message}
        onChange={({ target }) => write(target.value)}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && commit()}
      />
      <div className="row">
        <label className="choice grow">
          <input type="checkbox" checked={amends} disabled={!status.head} onChange={toggleAmend} />
          <span>
            Amend the last commit
            {amends && status.upstream && status.ahead === 0 && <small>It has been pushed.</small>}
          </span>
        </label>
        <Button tone="primary" icon={Check} disabled={!isReady} onClick={commit}>
          {amends ? "Amend" : "Commit"}
        </Button>
      </div>
    </div>
  );
}

function Unfinished({
  project,
  status: { operation, files },
  action: { run },
}: GitViewProps): JSX.Element {
  const left = files.filter((file) => file.unstaged === "conflicted").length;
  const abort = (): void =>
    confirmAction(
      `Abort the ${operation}?`,
      "Abort",
      "The files as they are now go to the trash.",
      () => act("git.finish", { project, aborts: true }),
    );
  return (
    <Notice tone="warning">
      A {operation} is under way.{" "}
      {left > 0 ? `Resolve the conflicts in ${counted(left, "file")}.` : "No conflict is left."}
      <div className="row">
        <Button
          tone="primary"
          disabled={left > 0}
          onClick={() => run(() => act("git.finish", { project }))}
        >
          Continue the {operation}
        </Button>
        <Button onClick={abort}>Abort</Button>
      </div>
    </Notice>
  );
}

export function Changes(props: GitViewProps): JSX.Element {
  const {
    project,
    status,
    action: { run },
  } = props;
  const { canChange } = useMe();
  const { files, prefix, count } = status;
  const conflicted = files.filter((file) => file.unstaged === "conflicted");
  const staged = files.filter((file) => file.staged);
  const unstaged = files.filter((file) => file.unstaged && file.unstaged !== "conflicted");
  const pathsOf = (list: typeof files): string[] => list.map((file) => file.path);
  const stage = (paths: string[]): void => run(() => act("git.stage", { project, paths }));
  const unstage = (paths: string[]): void => run(() => act("git.unstage", { project, paths }));
  const discard = (paths: string[]): Promise<void> =>
    withUndo(
      project,
      `Discarded the changes to ${counted(paths.length, "file")}.`,
      act("git.discard", { project, paths }),
    );
  const discardAll = (): void =>
    confirmAction(
      "Discard all changes?",
      "Discard",
      `${counted(unstaged.length, "file")} go to the trash, new files too.`,
      () => discard(pathsOf(unstaged)),
    );
  const editButton = (path: string, verb: string): ReactNode =>
    path.startsWith(prefix) &&
    !path.endsWith("/") && (
      <IconButton
        icon={FilePen}
        label={`${verb} ${shownPath(path)}`}
        onClick={() => showFile(path.slice(prefix.length))}
      />
    );
  return (
    <>
      {canChange && (status.operation ? <Unfinished {...props} /> : <CommitForm {...props} />)}
      <Group title="Conflicts">
        {conflicted.map(({ path }) => (
          <li key={path} className="git-row">
            <span className="ellipsis mono grow list-note">{shownPath(path)}</span>
            {editButton(path, "Resolve")}
            {canChange && (
              <IconButton
                icon={Check}
                label={`Mark ${shownPath(path)} as resolved`}
                onClick={() => stage([path])}
              />
            )}
          </li>
        ))}
      </Group>
      <Group
        title="Staged"
        actions={
          canChange && (
            <Button tone="quiet" onClick={() => unstage(pathsOf(staged))}>
              Unstage all
            </Button>
          )
        }
      >
        {staged.map(({ path, staged: change }) => (
          <FileDiff key={path} project={project} source={{ path, isStaged: true }} change={change}>
            {canChange && (
              <IconButton
                icon={Minus}
                label={`Unstage ${shownPath(path)}`}
                onClick={() => unstage([path])}
              />
            )}
          </FileDiff>
        ))}
      </Group>
      <Group
        title="Not staged"
        actions={
          canChange && (
            <>
              <Button tone="quiet" onClick={discardAll}>
                Discard all
              </Button>
              <Button tone="quiet" onClick={() => stage(pathsOf(unstaged))}>
                Stage all
              </Button>
            </>
          )
        }
      >
        {unstaged.map(({ path, unstaged: change }) => (
          <FileDiff
            key={path}
            project={project}
            source={{ path, isUntracked: change === "untracked" }}
            change={change}
          >
            {change !== "deleted" && editButton(path, "Open")}
            {canChange && (
              <IconButton
                icon={Undo2}
                label={`Discard ${shownPath(path)}`}
                onClick={() => run(() => discard([path]))}
              />
            )}
            {canChange && (
              <IconButton
                icon={Plus}
                label={`Stage ${shownPath(path)}`}
                onClick={() => stage([path])}
              />
            )}
          </FileDiff>
        ))}
      </Group>
      {count > files.length && (
        <Notice>
          {counted(count - files.length, "more file")} are not listed, and the buttons above leave
          them alone.
        </Notice>
      )}
      {count === 0 && (
        <Empty icon={Check} title="Nothing has changed">
          <p>Edits by you or an agent show up here.</p>
        </Empty>
      )}
    </>
  );
}
