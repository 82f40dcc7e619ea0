import { Plus, SquareTerminal, Users, X } from "lucide-react";
import type { JSX } from "react";

import { act } from "../api/connection";
import type { TerminalTab } from "../api/operations";
import { useMe, useQuery } from "../api/query";
import type { PanelProps } from "../frame/panels";
import { Link, navigate, useRoute } from "../state/route";
import { Button, IconButton } from "../ui/Button";
import { confirmAction } from "../ui/Dialog";
import { Empty, Loaded, Notice } from "../ui/Notice";
import { PanelHead } from "../ui/Panel";
import { attempt } from "../ui/toasts";
import { TerminalView } from "./TerminalView";

function closeTerminal({ id, title, isBusy }: TerminalTab): void {
  const close = (): Promise<unknown> => act("terminal.close", { terminal: id });
  if (isBusy)
    confirmAction(
      `Close ${title}?`,
      "Close",
      "A program is running in it, and will be stopped.",
      close,
    );
  else attempt(close());
}

export default function TerminalPanel({ project: { path: project } }: PanelProps): JSX.Element {
  const { canChange } = useMe();
  const chosen = useRoute().terminal;
  const list = useQuery("terminal.list", { project }, ["terminals"], { everyMs: 1500 });
  const current = list.data?.find((each) => each.id === chosen) ?? list.data?.[0];
  const open = (): void => {
    attempt(
      act("terminal.open", { project }).then(({ id }) => navigate({ terminal: id }, "replace")),
    );
  };
  return (
    <>
      <PanelHead title="Terminal">
        {current?.isOwn && (
          <Button
            icon={Users}
            tone="quiet"
            aria-pressed={current.isShared}
            title="Members can then type in it, and viewers can watch"
            onClick={() =>
              attempt(act("terminal.share", { terminal: current.id, isShared: !current.isShared }))
            }
          >
            {current.isShared ? "Shared" : "Share"}
          </Button>
        )}
        {canChange && current && <IconButton icon={Plus} label="New terminal" onClick={open} />}
      </PanelHead>
      <Loaded query={list}>
        {(tabs) =>
          current ? (
            <>
              <ul className="tab-strip" aria-label="Terminals">
                {tabs.map((tab) => (
                  <li key={tab.id}>
                    <Link
                      to={{ terminal: tab.id }}
                      aria-current={tab === current ? "true" : undefined}
                    >
                      {tab.title} {!tab.isOwn && <small>{tab.openedBy}</small>}
                    </Link>
                    {canChange && (
                      <IconButton
                        icon={X}
                        label={`Close ${tab.title}`}
                        onClick={() => closeTerminal(tab)}
                      />
                    )}
                  </li>
                ))}
              </ul>
              <TerminalView key={current.id} terminal={current.id} isShared={current.isShared} />
              {current.ended && (
                <div className="banner">
                  <Notice>The shell {current.ended}.</Notice>
                </div>
              )}
            </>
          ) : (
            <Empty icon={SquareTerminal} title="No terminal is open">
              <p>
                {canChange
                  ? "A terminal goes on when you close the page, and only you see it until you share it."
                  : "You can watch a terminal here once somebody shares it."}
              </p>
              {canChange && (
                <Button tone="primary" icon={Plus} onClick={open}>
                  New terminal
                </Button>
              )}
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
