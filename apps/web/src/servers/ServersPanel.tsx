import { Download, Plus, Server } from "lucide-react";
import type { JSX } from "react";

import { useMe, useQuery } from "../api/query";
import { reviewTrust } from "../chat/actions";
import type { PanelProps } from "../frame/panels";
import { Link, useRoute } from "../state/route";
import { Button } from "../ui/Button";
import { openDialog } from "../ui/Dialog";
import { counted } from "../ui/format";
import { Empty, FailureNotice, Loaded, Notice } from "../ui/Notice";
import { PanelHead } from "../ui/Panel";
import { Calls } from "./Calls";
import { EntryDialog } from "./EntryDialog";
import { ImportDialog } from "./ImportDialog";
import { Findings, ServerActions } from "./ServerActions";
import { ServerDetails } from "./ServerDetails";
import "./servers.css";
import { StatusBadge, summaryOf, type ServerFacts } from "./status";

function ServerRow({ project, facts }: { project: string; facts: ServerFacts }): JSX.Element {
  const { name, status } = facts.server;
  return (
    <li className="server-row">
      <div className="card-row">
        <Link className="grow server-link" to={{ server: name, tab: "", tool: "" }}>
          <strong>{name}</strong>
          <small>{summaryOf(facts)}</small>
        </Link>
        <StatusBadge status={status} />
        <ServerActions project={project} facts={facts} />
      </div>
      <Findings facts={facts} />
    </li>
  );
}

export default function ServersPanel({ project: { path: project } }: PanelProps): JSX.Element {
  const { canChange } = useMe();
  const chosen = useRoute().server;
  const status = useQuery("servers.status", { project }, ["servers", "calls"], { everyMs: 3000 });
  const entries = useQuery("servers.entries", { project }, ["servers"], { everyMs: 6000 });
  const reports = useQuery("servers.findings", canChange ? { project } : undefined, ["servers"]);
  const all = status.data?.servers.map((server): ServerFacts => {
    const copies = status.data?.copies.filter((copy) => copy.name === server.name) ?? [];
    // A viewer starts no server, so another client's copy says more than their own status.
    const running = server.status === "idle" ? copies[0] : undefined;
    return {
      server: running ?? server,
      copies,
      entry: entries.data?.servers.find((entry) => entry.name === server.name),
      report: reports.data?.find((report) => report.name === server.name),
    };
  });
  const facts = all?.find((each) => each.server.name === chosen);
  if (facts) return <ServerDetails key={chosen} project={project} facts={facts} />;
  const add = (): void => {
    openDialog(<EntryDialog project={project} />);
  };
  const importServers = (): void => {
    openDialog(<ImportDialog project={project} />);
  };
  const untrusted = entries.data?.untrustedCount ?? 0;
  return (
    <>
      <PanelHead title="Servers">
        {canChange && (
          <>
            <Button icon={Download} tone="quiet" onClick={importServers}>
              Import
            </Button>
            <Button icon={Plus} onClick={add}>
              Add
            </Button>
          </>
        )}
      </PanelHead>
      <div className="panel-body">
        {!status.failure && <FailureNotice failure={entries.failure} retry={entries.reload} />}
        {entries.data?.warnings.map((warning) => (
          <Notice key={warning} tone="warning">
            {warning}
          </Notice>
        ))}
        {canChange && untrusted > 0 && (
          <Notice action={<Button onClick={() => reviewTrust(project, [], false)}>Review</Button>}>
            This project brings {counted(untrusted, "server")} that you have not trusted. Nothing of
            that runs until you do.
          </Notice>
        )}
        <Loaded query={status}>
          {() =>
            all?.length ? (
              <>
                <ul className="card" aria-label="Servers">
                  {all.map((each) => (
                    <ServerRow key={each.server.name} project={project} facts={each} />
                  ))}
                </ul>
                <h3>Recent calls</h3>
                <Calls target={{ project, server: "" }} />
              </>
            ) : (
              <Empty icon={Server} title="No MCP servers yet">
                <p>
                  {canChange
                    ? "Add one, or import those of your other agents and editors. Every chat here then gets its tools."
                    : "A member or the owner can add some."}
                </p>
              </Empty>
            )
          }
        </Loaded>
      </div>
    </>
  );
}
