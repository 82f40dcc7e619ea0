import { useState, type JSX } from "react";

import { fieldsOf, listOf, prettyJson } from "../api/json";
import type { OfServer } from "../api/operations";
import { useQuery } from "../api/query";
import type { Call } from "../api/serverTypes";
import { Code } from "../text/Code";
import { ContentBlock } from "../text/Content";
import { asSentence, formatDuration } from "../ui/format";
import { Loaded, mayHaveRunAdvice, Notice } from "../ui/Notice";
import { Badge } from "../ui/Panel";

export function ToolResult({ result }: { result: unknown }): JSX.Element {
  const { content, contents, structuredContent, isError } = fieldsOf(result);
  const blocks = listOf(content ?? contents);
  return (
    <>
      {isError === true && <Notice tone="error">The tool reports an error.</Notice>}
      {blocks.map((block, index) => (
        <ContentBlock key={index} block={block} />
      ))}
      {(blocks.length === 0 || structuredContent !== undefined) && (
        <Code code={prettyJson(structuredContent ?? result)} language="json" />
      )}
    </>
  );
}

function CallDetails({
  project,
  call: { id, outcome },
}: {
  project: string;
  call: Call;
}): JSX.Element {
  return (
    <div className="tool-form stack">
      <Loaded
        query={useQuery("servers.callDetails", { project, call: id }, [], { version: outcome })}
      >
        {({ arguments: input, result, error, delivery }) => (
          <>
            <small>Arguments</small>
            {input === undefined ? (
              <p className="muted">They were too large to keep.</p>
            ) : (
              <Code code={prettyJson(input)} language="json" />
            )}
            {error !== undefined && (
              <Notice tone="error">
                {asSentence(error)}{" "}
                <strong>
                  {delivery === "may_have_run"
                    ? mayHaveRunAdvice
                    : "It never ran, so it is safe to repeat."}
                </strong>
              </Notice>
            )}
            {result !== undefined && (
              <>
                <small>Result</small>
                <ToolResult result={result} />
              </>
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}

function Outcome({ call: { outcome, delivery } }: { call: Call }): JSX.Element {
  if (delivery === "may_have_run") return <Badge tone="warning">failed, but may have run</Badge>;
  if (delivery === "not_sent") return <Badge tone="error">failed, never ran</Badge>;
  return (
    <Badge tone={outcome === "ok" ? "good" : outcome === "tool_error" ? "error" : "accent"}>
      {outcome.replace("_", " ")}
    </Badge>
  );
}

/** The project's calls as they happen, to one server or, with no name, to any. */
export function Calls({ target }: { target: OfServer }): JSX.Element {
  const [open, setOpen] = useState<number>();
  return (
    <Loaded query={useQuery("servers.calls", target, ["calls"])}>
      {(calls) =>
        calls.length === 0 ? (
          <p className="muted">
            None yet. Calls by chats, attached agents and commands appear here as they happen.
          </p>
        ) : (
          <ul className="card" aria-label="Calls">
            {calls.map((call) => (
              <li key={call.id}>
                <button
                  type="button"
                  className="card-row"
                  aria-expanded={call.id === open}
                  onClick={() => setOpen(call.id === open ? undefined : call.id)}
                >
                  <span className="grow server-link">
                    <strong className="mono">
                      {!target.server && `${call.server} · `}
                      {call.tool ?? call.method}
                    </strong>
                    <small>
                      {new Date(call.startedAtMs).toLocaleTimeString()} · {call.host}
                      {call.outcome !== "running" && ` · ${formatDuration(call.durationMs)}`}
                    </small>
                  </span>
                  <Outcome call={call} />
                </button>
                {call.id === open && <CallDetails project={target.project} call={call} />}
              </li>
            ))}
          </ul>
        )
      }
    </Loaded>
  );
}
