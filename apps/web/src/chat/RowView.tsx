import { Brain, FileDiff, Pencil, Undo2 } from "lucide-react";
import { memo, type JSX, type ReactNode } from "react";

import { fieldsOf, listOf, numberOf, textOf, type Fields } from "../api/json";
import { useMe } from "../api/query";
import { Link, route, withPanel } from "../state/route";
import { ContentBlock } from "../text/Content";
import { Markdown } from "../text/Markdown";
import { Button, IconButton } from "../ui/Button";
import { asSentence, counted, formatCost, formatDuration } from "../ui/format";
import { Notice } from "../ui/Notice";
import { Avatar } from "../ui/Panel";
import { restoreChat, reviewTrust } from "./actions";
import { CallView, Fold } from "./CallView";
import { addToDraft } from "./drafts";
import type { MessageRow, PromptRow, Row } from "./transcript";

function PromptView({ row }: { row: PromptRow }): JSX.Element {
  const { canChange } = useMe();
  return (
    <article className="prompt" aria-label={`Turn ${row.turn}`}>
      <div className="prompt-head">
        {row.author && (
          <>
            <Avatar name={row.author} />
            <strong>{row.author}</strong>
          </>
        )}
        <small className="grow">Turn {row.turn}</small>
        {canChange && (
          <IconButton
            icon={Pencil}
            label="Use this text again"
            onClick={() => addToDraft({ text: row.text, attachments: [] })}
          />
        )}
      </div>
      {row.text && (
        <p className="verbatim" tabIndex={row.text.length > 600 ? 0 : undefined}>
          {row.text}
        </p>
      )}
      {row.attachments.length > 0 && (
        <div className="row wrap">
          {row.attachments.map((block, index) => (
            <ContentBlock key={index} block={block} />
          ))}
        </div>
      )}
    </article>
  );
}

/** What mends a failure with that code, if anything in the workspace does. */
export function Remedy({ code }: { code: string }): ReactNode {
  const { canChange } = useMe();
  if (canChange && code === "untrusted")
    return (
      <Button onClick={() => reviewTrust(route.get().project, [], true)}>Review the folder</Button>
    );
  return (
    canChange &&
    (code === "needs_auth" || code === "unreachable") && (
      <Link className="button" to={withPanel("accounts")}>
        Open Accounts
      </Link>
    )
  );
}

function ResultView({ message }: { message: Fields }): JSX.Element {
  const usage = fieldsOf(message.usage);
  const tokensIn =
    numberOf(usage.input_tokens) +
    numberOf(usage.cache_creation_input_tokens) +
    numberOf(usage.cache_read_input_tokens);
  const figures = [
    formatDuration(numberOf(message.duration_ms)),
    tokensIn > 0 &&
      `${counted(tokensIn, "token")} in, ${numberOf(usage.output_tokens).toLocaleString("en")} out`,
    formatCost(
      typeof message.total_cost_usd === "number" ? message.total_cost_usd : undefined,
      numberOf(message.least_cost_usd),
    ),
  ];
  const code = textOf(message.error_code);
  return (
    <>
      {message.is_error === true && (
        <Notice tone={code === "cancelled" ? "info" : "error"} action={<Remedy code={code} />}>
          {asSentence(listOf(message.errors).map(textOf).join("\n") || "the turn failed")}
        </Notice>
      )}
      <p className="turn-figures">{figures.filter(Boolean).join(" · ")}</p>
    </>
  );
}

function ChangesView({ row, isHead }: { row: MessageRow; isHead: boolean }): JSX.Element {
  const { canChange } = useMe();
  const { changed_count, skipped_count, changes, error } = row.message;
  if (error)
    return (
      <Notice tone="warning">
        This turn has no checkpoint, so it cannot be undone. {asSentence(textOf(error))}
      </Notice>
    );
  const { project, chat } = route.get();
  return (
    <div className="card turn-changes">
      <FileDiff aria-hidden />
      <strong>{counted(numberOf(changed_count), "file")} changed</strong>
      <span className="ellipsis grow muted">
        {numberOf(skipped_count) > 0 &&
          `${counted(numberOf(skipped_count), "more path")} cannot be undone. `}
        {listOf(changes)
          .map((each) => textOf(fieldsOf(each).path))
          .join(", ")}
      </span>
      <Link className="button" to={{ ...withPanel("history"), turn: String(row.turn) }}>
        Review
      </Link>
      {canChange && isHead && (
        <Button icon={Undo2} onClick={() => restoreChat({ project, chat }, "undo")}>
          Undo
        </Button>
      )}
    </div>
  );
}

function noticeText(message: Fields): string {
  const who = textOf(message.author) || "Somebody";
  switch (message.subtype) {
    case "restored":
      return `${who} restored ${message.turn ? `the state after turn ${numberOf(message.turn)}` : "the start of the chat"}, which changed ${counted(numberOf(message.paths), "path")}`;
    case "configured":
      return `${who} changed the chat: ${[`"${textOf(message.title)}"`, `account ${textOf(message.account)}`, message.model, message.effort, `mode ${textOf(message.mode) || "ask"}`].map(textOf).filter(Boolean).join(", ")}`;
    case "answered":
      return `${who} ${message.allowed ? "answered" : "declined"} a request`;
    case "waiting_for_engine":
      return `This turn waits, as ${counted(numberOf(message.limit), "engine")} can run at once`;
    case "history_replayed":
      return "The engine was given the earlier turns as text";
    case "api_retry":
      return "The model's provider did not answer, and is being asked again";
    default:
      return "The conversation was compacted";
  }
}

function drawRow(row: Row, isHead: boolean): ReactNode {
  switch (row.kind) {
    case "prompt":
      return <PromptView row={row} />;
    case "text":
      return <Markdown text={row.text} isGrowing={row.isGrowing} />;
    case "thinking":
      return (
        <Fold
          row={row}
          startsOpen={false}
          summary={
            <>
              <Brain aria-hidden />
              <strong>{row.isGrowing ? "Thinking…" : "Reasoning"}</strong>
            </>
          }
        >
          <div className="muted">
            <Markdown text={row.text} isGrowing={row.isGrowing} />
          </div>
        </Fold>
      );
    case "call":
      return (
        <CallView
          row={row}
          drawChild={(child) => <RowView key={child.key} row={child} version={child.version} />}
        />
      );
    case "result":
      return <ResultView message={row.message} />;
    case "notice":
      return row.message.subtype === "checkpoint" ? (
        <ChangesView row={row} isHead={isHead} />
      ) : (
        <p className="chat-notice">{noticeText(row.message)}</p>
      );
  }
}

interface RowProps {
  row: Row;
  /** Rows are changed in place, so this is what makes one be drawn again. */
  version: number;
  isHead?: boolean;
  isUndone?: boolean;
}

export const RowView = memo(function RowView({
  row,
  isHead = false,
  isUndone = false,
}: RowProps): JSX.Element {
  return (
    <div className={`chat-row ${row.kind}-row ${isUndone ? "undone" : ""}`}>
      {isUndone && row.kind === "prompt" && (
        <p className="chat-notice">This turn was undone, and the model no longer knows of it</p>
      )}
      {drawRow(row, isHead)}
    </div>
  );
});
