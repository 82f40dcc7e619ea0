import { ArrowDown, ArrowUp, GitBranch, RefreshCw, ShieldAlert, Trash2 } from "lucide-react";
import { useState, type JSX } from "react";

import { act } from "../api/connection";
import { useMe, useQuery } from "../api/query";
import { reviewTrust } from "../chat/actions";
import { TrashDialog } from "../files/undo";
import type { PanelProps } from "../frame/panels";
import { useRoute } from "../state/route";
import { Button, IconButton } from "../ui/Button";
import { openDialog, useAction } from "../ui/Dialog";
import { asSentence } from "../ui/format";
import { Empty, FailureNotice, Loaded, Spinner } from "../ui/Notice";
import { Badge, PanelHead, Tabs } from "../ui/Panel";
import { toast } from "../ui/toasts";
import { Branches } from "./Branches";
import { Changes } from "./Changes";
import "./git.css";
import { History } from "./History";

const views = { changes: Changes, commits: History, branches: Branches };

export default function GitPanel({ project: { path: project } }: PanelProps): JSX.Element {
  const { canChange } = useMe();
  const chosen = useRoute().git;
  const tab = Object.hasOwn(views, chosen) ? (chosen as keyof typeof views) : "changes";
  const View = views[tab];
  const query = useQuery("git.status", { project }, ["files", "servers"], { everyMs: 3000 });
  const status = query.data;
  const action = useAction();
  const [transfer, setTransfer] = useState<AbortController>();
  const sync = (op: "git.fetch" | "git.pull" | "git.push", text: string): void => {
    const stop = new AbortController();
    setTransfer(stop);
    action.run(() =>
      act(op, { project }, { signal: stop.signal })
        .then(() => toast({ text }))
        .finally(() => setTransfer(undefined)),
    );
  };
  const trustButton = canChange && (
    <Button onClick={() => reviewTrust(project, [], true)}>Review the folder</Button>
  );
  return (
    <>
      <PanelHead
        title={
          <>
            Git{" "}
            {status && <Badge>{status.branch || `Detached at ${status.head.slice(0, 8)}`}</Badge>}
          </>
        }
      >
        {action.isBusy && (
          <span className="appears-late row">
            <Spinner label="Git is working" />
            {transfer && <Button onClick={() => transfer.abort()}>Stop</Button>}
          </span>
        )}
        {canChange && status && (
          <>
            <IconButton
              icon={RefreshCw}
              label="Fetch"
              disabled={action.isBusy}
              onClick={() => sync("git.fetch", "Fetched.")}
            />
            <Button
              icon={ArrowDown}
              tone="quiet"
              disabled={action.isBusy}
              onClick={() => sync("git.pull", "Pulled.")}
            >
              Pull{status.behind > 0 && ` ${status.behind}`}
            </Button>
            <Button
              icon={ArrowUp}
              tone="quiet"
              disabled={action.isBusy}
              onClick={() => sync("git.push", "Pushed.")}
            >
              Push{status.ahead > 0 && ` ${status.ahead}`}
            </Button>
            <IconButton
              icon={Trash2}
              label="Trash"
              onClick={() => openDialog(<TrashDialog project={project} />)}
            />
          </>
        )}
      </PanelHead>
      <div className="panel-body git">
        <FailureNotice failure={action.failure} />
        {action.failure?.code === "untrusted" && <div>{trustButton}</div>}
        {query.failure?.code === "untrusted" ? (
          <Empty icon={ShieldAlert} title="This folder is not trusted">
            <p>{asSentence(query.failure.message)}</p>
            {trustButton}
          </Empty>
        ) : (
          <Loaded query={query}>
            {(known) =>
              known ? (
                <>
                  <Tabs
                    label="Git's views"
                    tabs={Object.keys(views)}
                    current={tab}
                    to={(git) => ({ git })}
                  />
                  <View project={project} status={known} action={action} />
                </>
              ) : (
                <Empty icon={GitBranch} title="This folder is in no repository">
                  {canChange && (
                    <Button
                      tone="primary"
                      onClick={() => action.run(() => act("git.init", { project }))}
                    >
                      Make it one
                    </Button>
                  )}
                </Empty>
              )
            }
          </Loaded>
        )}
      </div>
    </>
  );
}
