import { ArrowLeft, RefreshCw, Square } from "lucide-react";
import { useLayoutEffect, useRef, useState, type JSX } from "react";

import { act } from "../api/connection";
import { fieldsOf, listOf, textOf } from "../api/json";
import type { OfServer } from "../api/operations";
import { useMe, useQuery } from "../api/query";
import type { Copy } from "../api/serverTypes";
import { Link, useRoute } from "../state/route";
import { ContentBlock } from "../text/Content";
import { Button } from "../ui/Button";
import { confirmAction } from "../ui/Dialog";
import { counted, formatBytes, formatDuration } from "../ui/format";
import { Menu } from "../ui/Menu";
import { Loaded } from "../ui/Notice";
import { PanelHead, Tabs } from "../ui/Panel";
import { attempt } from "../ui/toasts";
import { Calls } from "./Calls";
import { Findings, ServerActions } from "./ServerActions";
import { StatusBadge, summaryOf, type ServerFacts } from "./status";
import { Tools } from "./Tools";

function Resources({ target }: { target: OfServer }): JSX.Element {
  const list = useQuery("servers.resources", target, ["servers"]);
  const [typed, setTyped] = useState("");
  const [uri, setUri] = useState("");
  const read = useQuery("servers.read", uri ? { ...target, uri } : undefined);
  return (
    <Loaded query={list}>
      {({ resources, resourceTemplates }) =>
        resources.length + resourceTemplates.length === 0 ? (
          <p className="muted">This server offers no resources.</p>
        ) : (
          <>
            <form
              className="row"
              onSubmit={(event) => {
                event.preventDefault();
                setUri(typed);
                read.reload();
              }}
            >
              <input
                className="grow mono"
                aria-label="Resource URI"
                placeholder="Choose a resource, or type its URI"
                value={typed}
                onChange={({ target: field }) => setTyped(field.value)}
              />
              <Button type="submit">Read</Button>
            </form>
            {uri && (
              <Loaded query={read}>
                {(answer) =>
                  listOf(fieldsOf(answer).contents).map((block, index) => (
                    <ContentBlock key={index} block={block} />
                  ))
                }
              </Loaded>
            )}
            <ul className="card" aria-label="Resources">
              {[...resources, ...resourceTemplates]
                .slice(0, 1000)
                .map(fieldsOf)
                .map((each, index) => (
                  <li key={index}>
                    <button
                      type="button"
                      className="card-row"
                      onClick={() => {
                        setTyped(textOf(each.uri ?? each.uriTemplate));
                        setUri(textOf(each.uri));
                      }}
                    >
                      <span className="grow server-link">
                        <strong>{textOf(each.name)}</strong>
                        <small className="mono">{textOf(each.uri ?? each.uriTemplate)}</small>
                      </span>
                    </button>
                  </li>
                ))}
            </ul>
          </>
        )
      }
    </Loaded>
  );
}

function Log({ target, copies }: { target: OfServer; copies: readonly Copy[] }): JSX.Element {
  const [chosen, setChosen] = useState<number>();
  const copy = copies.some((each) => each.copy === chosen) ? chosen : undefined;
  const log = useQuery("servers.log", { ...target, copy }, ["servers"], { everyMs: 1000 });
  const box = useRef<HTMLPreElement>(null);
  const followsEnd = useRef(true);
  useLayoutEffect(() => {
    if (box.current && followsEnd.current) box.current.scrollTop = box.current.scrollHeight;
  }, [log.data]);
  return (
    <>
      {copies.length > 1 && (
        <div>
          <Menu
            label="Copy"
            value={copy === undefined ? "This page's copy" : `Copy ${copy}`}
            items={copies.map((each) => ({
              label: `Copy ${each.copy}`,
              hint: userOf(each),
              isChosen: each.copy === copy,
              run: () => setChosen(each.copy),
            }))}
          />
        </div>
      )}
      <Loaded query={log}>
        {(text) =>
          text ? (
            <pre
              ref={box}
              className="server-log"
              tabIndex={0}
              onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) =>
                (followsEnd.current = scrollHeight - scrollTop - clientHeight < 20)
              }
            >
              {text}
            </pre>
          ) : (
            <p className="muted">
              The server has written nothing to stderr. What it writes appears here, with secrets
              masked.
            </p>
          )
        }
      </Loaded>
    </>
  );
}

function userOf({ owner, isUsedHere }: Copy): string {
  if (!owner) return "Shared until somebody writes";
  if (isUsedHere) return "Yours alone";
  return `Belongs to ${owner === "chat" ? "one chat" : owner === "commands" ? "the project's commands" : "one client"}`;
}

function Copies({ target, copies }: { target: OfServer; copies: readonly Copy[] }): JSX.Element {
  const { canChange } = useMe();
  if (copies.length === 0) return <p className="muted">No copy of this server is running.</p>;
  const loss =
    "Its running calls fail, and whoever had set up state in it is told that it is gone.";
  return (
    <ul className="card" aria-label="Copies">
      {copies.map((each) => (
        <li key={each.copy} className="card-row">
          <div className="grow">
            <strong>Copy {each.copy}</strong> <small>{userOf(each)}</small>
            <p className="muted">
              {[
                each.pid && `process ${each.pid}`,
                each.memoryBytes && formatBytes(each.memoryBytes),
                each.uptimeMs && `up ${formatDuration(each.uptimeMs)}`,
                counted(each.callCount, "call"),
                counted(each.restartCount, "restart"),
              ]
                .filter(Boolean)
                .join(" · ")}
            </p>
            {each.differsIn && <p className="muted">Differs in {each.differsIn.join(" and ")}</p>}
          </div>
          <StatusBadge status={each.status} />
          {canChange && (
            <Menu
              label={`Actions for copy ${each.copy}`}
              items={[
                {
                  label: "Restart",
                  icon: RefreshCw,
                  run: () => attempt(act("servers.reconnect", { ...target, copy: each.copy })),
                },
                {
                  label: "Stop",
                  icon: Square,
                  isDangerous: true,
                  run: () =>
                    confirmAction(`Stop copy ${each.copy}?`, "Stop", loss, () =>
                      act("servers.stopCopy", { project: target.project, copy: each.copy }),
                    ),
                },
              ]}
            />
          )}
        </li>
      ))}
    </ul>
  );
}

export function ServerDetails({
  project,
  facts,
}: {
  project: string;
  facts: ServerFacts;
}): JSX.Element {
  const tabs = useMe().canChange
    ? ["tools", "resources", "calls", "log", "copies"]
    : ["tools", "calls", "copies"];
  const asked = useRoute().tab;
  const tab = tabs.includes(asked) ? asked : "tools";
  const { server, entry, copies } = facts;
  const target = { project, server: server.name };
  return (
    <>
      <PanelHead
        title={server.name}
        before={
          <Link
            className="button quiet icon-only"
            aria-label="All servers"
            to={{ server: "", tab: "", tool: "" }}
          >
            <ArrowLeft aria-hidden />
          </Link>
        }
      >
        <StatusBadge status={server.status} />
        <ServerActions project={project} facts={facts} />
      </PanelHead>
      <div className="panel-body">
        <div className="muted">
          <p className="mono verbatim">
            {entry?.url ?? [entry?.command, ...(entry?.args ?? [])].join(" ")}
          </p>
          <p>
            {summaryOf(facts)}
            {server.protocolVersion && ` · MCP ${server.protocolVersion}`}
          </p>
        </div>
        <Findings facts={facts} />
        <Tabs
          label={`About ${server.name}`}
          tabs={tabs}
          current={tab}
          to={(next) => ({ tab: next, tool: "" })}
        />
        {tab === "tools" && <Tools target={target} />}
        {tab === "resources" && <Resources target={target} />}
        {tab === "calls" && <Calls target={target} />}
        {tab === "log" && <Log target={target} copies={copies} />}
        {tab === "copies" && <Copies target={target} copies={copies} />}
      </div>
    </>
  );
}
