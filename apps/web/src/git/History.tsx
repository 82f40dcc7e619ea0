import { useState, type JSX } from "react";

import { act } from "../api/connection";
import { useMe, useQuery } from "../api/query";
import { Button } from "../ui/Button";
import { askForText } from "../ui/Dialog";
import { formatTime } from "../ui/format";
import { Loaded } from "../ui/Notice";
import { Badge } from "../ui/Panel";
import type { GitViewProps } from "./Changes";
import { FileDiff } from "./FileDiff";

function CommitDetails({ project, commit }: { project: string; commit: string }): JSX.Element {
  const { canChange } = useMe();
  const addTag = (): void =>
    askForText("Tag this commit", "Tag", "Name", "", (name) =>
      act("git.createTag", { project, name, target: commit }),
    );
  return (
    <div className="stack commit-details">
      <Loaded query={useQuery("git.show", { project, commit })}>
        {({ message, files }) => (
          <>
            <p className="verbatim">{message}</p>
            <ul className="card">
              {files.map(({ path, change }) => (
                <FileDiff key={path} project={project} source={{ path, commit }} change={change} />
              ))}
            </ul>
            {canChange && (
              <div>
                <Button onClick={addTag}>Add a tag</Button>
              </div>
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}

export function History({ project }: GitViewProps): JSX.Element {
  const [count, setCount] = useState(50);
  const [opened, setOpened] = useState("");
  return (
    <Loaded query={useQuery("git.log", { project, count }, ["files"], { keepsLast: true })}>
      {(commits) =>
        commits.length === 0 ? (
          <p className="muted">There is no commit yet.</p>
        ) : (
          <>
            <ul className="card" aria-label="Commits">
              {commits.map(({ id, subject, author, time, refs }) => (
                <li key={id}>
                  <button
                    type="button"
                    className="card-row"
                    aria-expanded={id === opened}
                    onClick={() => setOpened(id === opened ? "" : id)}
                  >
                    <span className="grow two-lines">
                      <span className="ellipsis">{subject}</span>
                      <small className="ellipsis">
                        {id.slice(0, 8)}, {author}, {formatTime(Number(time) * 1000)}
                      </small>
                    </span>
                    {refs
                      .split(", ")
                      .filter(Boolean)
                      .slice(0, 2)
                      .map((name) => (
                        <Badge key={name}>{name.replace("HEAD -> ", "")}</Badge>
                      ))}
                  </button>
                  {id === opened && <CommitDetails project={project} commit={id} />}
                </li>
              ))}
            </ul>
            {commits.length === count && (
              <div>
                <Button onClick={() => setCount(count * 3)}>Show earlier commits</Button>
              </div>
            )}
          </>
        )
      }
    </Loaded>
  );
}
