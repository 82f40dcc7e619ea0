import { ChevronRight, CircleX } from "lucide-react";
import { useState, type JSX, type ReactNode } from "react";

import { Code } from "../text/Code";
import { ContentBlock } from "../text/Content";
import { Markdown } from "../text/Markdown";
import { baseName, counted } from "../ui/format";
import { Spinner } from "../ui/Notice";
import { ToolInput, viewOfTool } from "./tools";
import type { CallRow, Row } from "./transcript";

// eslint-disable-next-line no-control-regex -- They begin with an escape.
const terminalColours = /\x1b\[[\d;]*m/g;

/** A row that can be unfolded. Its content is drawn only while it is. */
export function Fold({
  row,
  startsOpen,
  summary,
  children,
}: {
  row: Row;
  startsOpen: boolean;
  summary: ReactNode;
  children: ReactNode;
}): JSX.Element {
  const [chosen, setChosen] = useState(row.isOpen);
  const isOpen = chosen ?? startsOpen;
  return (
    <div className="fold">
      <button
        type="button"
        className="fold-summary"
        aria-expanded={isOpen}
        onClick={() => setChosen(Object.assign(row, { isOpen: !isOpen }).isOpen)}
      >
        {summary}
        <ChevronRight aria-hidden className="fold-arrow" />
      </button>
      {isOpen && <div className="fold-body">{children}</div>}
    </div>
  );
}

const mostChildren = 200;

export function CallView({
  row,
  drawChild,
}: {
  row: CallRow;
  drawChild: (child: Row) => ReactNode;
}): JSX.Element {
  const { name, input, result, decision, children } = row;
  const view = viewOfTool(name, input);
  const Icon = view.icon;
  const steps = children.filter((child) => child.kind === "call").length;
  const summary = (
    <>
      {!result ? (
        <Spinner label="Running" />
      ) : result.isError ? (
        <CircleX className="bad" role="img" aria-label="Failed" />
      ) : (
        <Icon aria-hidden />
      )}
      <strong>{view.verb}</strong>
      <span className="ellipsis call-subject">{view.subject}</span>
      {steps > 0 && <small>{counted(steps, "call")}</small>}
      {decision && <small className="ellipsis">{decision}</small>}
    </>
  );
  const isOpenAtFirst = result
    ? (view.startsOpen === true && !result.isError) || result.attachments.length > 0
    : children.length > 0;
  const output =
    result && (result.isError || !view.hidesResult)
      ? result.text.replace(terminalColours, "").trimEnd()
      : "";
  return (
    <Fold row={row} startsOpen={isOpenAtFirst} summary={summary}>
      <ToolInput view={view} input={input} />
      {children.length > mostChildren && (
        <p className="muted">
          {counted(children.length - mostChildren, "earlier step")} are not shown.
        </p>
      )}
      {children.length > 0 && (
        <div className="subagent" role="group" aria-label="The sub-agent's steps">
          {children.slice(-mostChildren).map(drawChild)}
        </div>
      )}
      {output &&
        (name === "Agent" ? (
          <Markdown text={output} />
        ) : (
          <div className="call-output">
            <Code code={output} language={result?.isError ? "" : baseName(view.resultPath ?? "")} />
          </div>
        ))}
      {result?.attachments.map((block, index) => (
        <ContentBlock key={index} block={block} />
      ))}
    </Fold>
  );
}
