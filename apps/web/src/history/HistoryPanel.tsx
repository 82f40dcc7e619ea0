import { History, RotateCcw } from "lucide-react";
import { useMemo, useState, type JSX } from "react";

import type { ChatDiff, Checkpoints, SkippedPath } from "../api/chatTypes";
import type { InChat } from "../api/operations";
import { useMe, useQuery } from "../api/query";
import { restoreChat } from "../chat/actions";
import type { PanelProps } from "../frame/panels";
import { Link, useRoute } from "../state/route";
import { FilePatch } from "../text/Diff";
import { Button, IconButton } from "../ui/Button";
import { asSentence, counted } from "../ui/format";
import { Empty, Loaded, Notice } from "../ui/Notice";
import { Badge, PanelHead } from "../ui/Panel";
import "./history.css";
import { assignLanes } from "./lanes";

const rowHeight = 34;
const laneWidth = 14;

function TurnTree({
  target,
  checkpoints: { turns, head },
  chosen,
}: {
  target: InChat;
  checkpoints: Checkpoints;
  chosen: number;
}): JSX.Element {
  const { canChange } = useMe();
  const [most, setMost] = useState(100);
  const lanes = useMemo(() => assignLanes(turns), [turns]);
  const shown = [
    { turn: 0, parent: 0, title: "The start of the chat", files: 0, problem: undefined },
    ...turns,
  ].slice(-most);
  const first = shown[0]?.turn ?? 0;
  const x = (turn: number): number => 12 + laneWidth * Math.min(lanes[turn] ?? 0, 8);
  const y = (turn: number): number => rowHeight * (turn - first + 0.5);
  const width = Math.max(...shown.map(({ turn }) => x(turn))) + 10;
  return (
    <>
      {first > 0 && <Button onClick={() => setMost(most * 3)}>Show earlier turns</Button>}
      <div className="turn-tree">
        <svg aria-hidden style={{ width, height: rowHeight * shown.length }}>
          {shown.map(
            ({ turn, parent }) =>
              turn > 0 && (
                <path
                  key={turn}
                  d={`M${x(parent)} ${y(parent)}Q${x(turn)} ${y(parent)} ${x(turn)} ${y(parent) + rowHeight / 2}V${y(turn)}`}
                />
              ),
          )}
          {shown.map(({ turn }) => (
            <circle
              key={turn}
              cx={x(turn)}
              cy={y(turn)}
              r={4}
              className={turn === head ? "head" : ""}
            />
          ))}
        </svg>
        <ol className="grow" aria-label="Turns">
          {shown.map(({ turn, parent, title, files, problem }) => (
            <li key={turn} style={{ height: rowHeight }}>
              <Link
                className="list-row"
                to={{ turn: turn > 0 ? String(turn) : "" }}
                aria-current={turn > 0 && turn === chosen ? "true" : undefined}
              >
                {turn > 0 && <small>{turn}</small>}
                <span className="ellipsis grow">{title}</span>
                {turn > 0 && parent !== turn - 1 && (
                  <small>{parent > 0 ? `after ${parent}` : "from the start"}</small>
                )}
                {problem && <Badge tone="warning">{problem}</Badge>}
                {files > 0 && <small>{counted(files, "file")}</small>}
                {turn === head && <Badge tone="accent">Now</Badge>}
              </Link>
              {canChange && (
                <IconButton
                  icon={RotateCcw}
                  label={
                    turn > 0
                      ? `Restore the state after turn ${turn}`
                      : "Restore the start of the chat"
                  }
                  onClick={() => restoreChat(target, String(turn))}
                />
              )}
            </li>
          ))}
        </ol>
      </div>
    </>
  );
}

export function SkippedPaths({
  title,
  paths,
}: {
  title: string;
  paths: readonly SkippedPath[];
}): JSX.Element | null {
  if (paths.length === 0) return null;
  return (
    <details className="skipped">
      <summary>
        {title} ({paths.length})
      </summary>
      <ul>
        {paths.slice(0, 1000).map(({ path, reason }) => (
          <li key={path}>
            <code>{path}</code> <small>{reason}</small>
          </li>
        ))}
      </ul>
    </details>
  );
}

function Changes({ diff: { changes, skipped, missing } }: { diff: ChatDiff }): JSX.Element {
  const [most, setMost] = useState(100);
  const files = changes.filter(({ path }) => !path.endsWith("/"));
  return (
    <>
      {missing.map((sentence) => (
        <Notice key={sentence} tone="warning">
          {asSentence(sentence)}
        </Notice>
      ))}
      {files.length === 0 && <p className="muted">No file was changed.</p>}
      {files.slice(0, most).map((file, index) => (
        <FilePatch key={file.path} file={file} startsOpen={index < 8} />
      ))}
      {files.length > most && (
        <Button onClick={() => setMost(most * 5)}>
          Show more of the {counted(files.length, "file")}
        </Button>
      )}
      <SkippedPaths title="Changed, but not in the checkpoint" paths={skipped} />
    </>
  );
}

function ChatHistory({
  target,
  checkpoints,
}: {
  target: InChat;
  checkpoints: Checkpoints;
}): JSX.Element {
  const { canChange } = useMe();
  const turn = Math.max(0, Math.trunc(Number(useRoute().turn))) || 0;
  const { turns, restores, skipped } = checkpoints;
  const diff = useQuery("chat.diff", { ...target, turn }, [], {
    version: JSON.stringify([turns.at(-1), restores.length]),
  });
  return (
    <>
      <TurnTree target={target} checkpoints={checkpoints} chosen={turn} />
      {restores.length > 0 && (
        <ul aria-label="Restores">
          {restores.slice(-5).map(({ number, to, undoes, files, problem }) => (
            <li key={number} className="row muted restore-row">
              <span className="grow">
                Restore {number}{" "}
                {undoes > 0
                  ? `undid restore ${undoes}`
                  : `went to ${to > 0 ? `turn ${to}` : "the start"}`}
                , {counted(files, "file")} {problem}
              </span>
              {canChange && (
                <Button
                  aria-label={`Undo restore ${number}`}
                  onClick={() => restoreChat(target, `r${number}`)}
                >
                  Undo
                </Button>
              )}
            </li>
          ))}
        </ul>
      )}
      <div className="row">
        <h3 className="grow">
          {turn > 0 ? `What turn ${turn} changed` : "What this chat has changed"}
        </h3>
        {turn > 0 && <Link to={{ turn: "" }}>Whole chat</Link>}
      </div>
      <Loaded query={diff}>{(found) => <Changes key={turn} diff={found} />}</Loaded>
      <SkippedPaths title="Left out of checkpoints" paths={skipped} />
    </>
  );
}

export default function HistoryPanel({ project }: PanelProps): JSX.Element {
  const target = { project: project.path, chat: useRoute().chat };
  const checkpoints = useQuery("chat.checkpoints", target.chat ? target : undefined, ["chats"]);
  return (
    <>
      <PanelHead title="History" />
      {target.chat && checkpoints.failure?.code !== "unknown_chat" ? (
        <div className="panel-body">
          <Loaded query={checkpoints}>
            {(found) => <ChatHistory key={target.chat} target={target} checkpoints={found} />}
          </Loaded>
        </div>
      ) : (
        <Empty icon={History} title="No chat is open">
          <p>Open one to see its turns, what each has changed, and to go back to any of them.</p>
        </Empty>
      )}
    </>
  );
}
