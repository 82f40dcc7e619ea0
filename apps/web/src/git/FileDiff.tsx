import { MessageSquarePlus } from "lucide-react";
import { useState, type JSX, type ReactNode } from "react";

import { act } from "../api/connection";
import type { DiffSource } from "../api/panelTypes";
import { useMe, useQuery } from "../api/query";
import { addToDraft } from "../chat/drafts";
import { withUndo } from "../files/undo";
import { ChangeMark, Diff, linesOfPatch, type DiffLine } from "../text/Diff";
import { Button } from "../ui/Button";
import { askForText } from "../ui/Dialog";
import { shownPath } from "../ui/format";
import { Loaded } from "../ui/Notice";
import { attempt } from "../ui/toasts";

function commentOn({ path, commit }: DiffSource, { kind, number = 0, text }: DiffLine): void {
  const place = `${shownPath(path)}, ${kind === "removed" ? "removed line" : "line"} ${number}${commit ? ` in ${commit.slice(0, 10)}` : ""}`;
  askForText(`Comment on ${place}`, "Add to the prompt", "Comment", "", (comment) => {
    addToDraft({ text: `${place}:\n> ${text}\n\n${comment}`, attachments: [] });
    return Promise.resolve();
  });
}

function Hunks({ project, source }: { project: string; source: DiffSource }): JSX.Element {
  const { canChange } = useMe();
  const isLive = !source.commit;
  const patch = useQuery("git.diff", { project, ...source }, isLive ? ["files"] : [], {
    everyMs: isLive ? 5000 : undefined,
  });
  const gutter = (line: DiffLine): ReactNode =>
    canChange ? (
      <button
        type="button"
        className="line-comment"
        aria-label={`Comment on ${line.kind} line ${line.number ?? 0}`}
        onClick={() => commentOn(source, line)}
      >
        <span>{line.number}</span>
        <MessageSquarePlus aria-hidden />
      </button>
    ) : (
      line.number
    );
  const apply = (hunk: string, discards: boolean): void =>
    attempt(
      withUndo(
        project,
        "Discarded the hunk.",
        act("git.applyHunk", { project, ...source, hunk, discards }),
      ),
    );
  return (
    <Loaded query={patch}>
      {({ header, hunks, canBeSplit }) =>
        hunks.length === 0 ? (
          <Diff lines={linesOfPatch(header)} path={source.path} />
        ) : (
          hunks.map(({ id, text }) => (
            <div key={id}>
              <div className="hunk-head">
                <code className="ellipsis grow">{text.slice(0, text.indexOf("\n"))}</code>
                {canChange && canBeSplit && isLive && !source.isStaged && (
                  <Button tone="quiet" onClick={() => apply(id, true)}>
                    Discard hunk
                  </Button>
                )}
                {canChange && canBeSplit && isLive && (
                  <Button tone="quiet" onClick={() => apply(id, false)}>
                    {source.isStaged ? "Unstage hunk" : "Stage hunk"}
                  </Button>
                )}
              </div>
              <Diff lines={linesOfPatch(text).slice(1)} path={source.path} gutter={gutter} />
            </div>
          ))
        )
      }
    </Loaded>
  );
}

/** A changed file, whose diff is loaded when it is opened. The children are its actions. */
export function FileDiff({
  project,
  source,
  change,
  children,
}: {
  project: string;
  source: DiffSource;
  change: string;
  children?: ReactNode;
}): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <li className="changed-file">
      <div className="git-row">
        <button
          type="button"
          className="list-row"
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          <ChangeMark change={change} />
          <span className="ellipsis mono">{shownPath(source.path)}</span>
        </button>
        {children}
      </div>
      {isOpen && <Hunks project={project} source={source} />}
    </li>
  );
}
