import { LogIn, LogOut, Pencil, Power, RefreshCw, Trash2 } from "lucide-react";
import type { JSX, ReactNode } from "react";

import { act } from "../api/connection";
import { useMe } from "../api/query";
import { reviewTrust } from "../chat/actions";
import { navigate } from "../state/route";
import { Button } from "../ui/Button";
import { confirmAction, openDialog } from "../ui/Dialog";
import { asSentence } from "../ui/format";
import { Menu } from "../ui/Menu";
import { Notice } from "../ui/Notice";
import { attempt } from "../ui/toasts";
import { EntryDialog } from "./EntryDialog";
import { ServerLoginDialog } from "./ServerLoginDialog";
import type { ServerFacts } from "./status";

/** The button that the server's status calls for, and a menu with the rest. */
export function ServerActions({
  project,
  facts: {
    server: { name, status },
    entry,
  },
}: {
  project: string;
  facts: ServerFacts;
}): ReactNode {
  if (!useMe().canChange) return null;
  const target = { project, server: name };
  const isEditable = entry !== undefined && !entry.importedFrom;
  const usesLogins = entry?.url !== undefined || entry?.auth !== undefined;
  const logIn = (): void => {
    openDialog(<ServerLoginDialog target={target} />);
  };
  const reconnect = (): void => {
    attempt(act("servers.reconnect", target));
  };
  const setEnabled = (enabled: boolean) => (): void => {
    attempt(act("servers.switch", { ...target, enabled }));
  };
  const edit = async (): Promise<void> =>
    openDialog(
      <EntryDialog
        project={project}
        existing={{ name, ...(await act("servers.entry", target)) }}
      />,
    );
  const remove = (): void => {
    confirmAction(
      `Remove ${name}?`,
      "Remove",
      `Its entry is deleted from ${entry?.source ?? "its file"}. To keep the entry, disable it instead.`,
      async () => {
        await act("servers.remove", target);
        navigate({ server: "", tab: "", tool: "" }, "replace");
      },
    );
  };
  return (
    <>
      {status === "untrusted" && (
        <Button aria-label={`Review ${name}`} onClick={() => reviewTrust(project, [name], false)}>
          Review
        </Button>
      )}
      {status === "needs-auth" && (
        <Button aria-label={`Log in to ${name}`} onClick={logIn}>
          Log in
        </Button>
      )}
      {(status === "failed" || status === "suspended") && (
        <Button aria-label={`Reconnect ${name}`} onClick={reconnect}>
          Reconnect
        </Button>
      )}
      <Menu
        label={`Actions for ${name}`}
        items={[
          status !== "disabled" &&
            status !== "untrusted" && { label: "Reconnect", icon: RefreshCw, run: reconnect },
          isEditable && { label: "Edit", icon: Pencil, run: () => attempt(edit()) },
          {
            label: status === "disabled" ? "Enable" : "Disable",
            icon: Power,
            run: setEnabled(status === "disabled"),
          },
          usesLogins && { label: "Log in", icon: LogIn, run: logIn },
          usesLogins && {
            label: "Log out",
            icon: LogOut,
            run: () => attempt(act("servers.logOut", target)),
          },
          isEditable && { label: "Remove", icon: Trash2, isDangerous: true, run: remove },
        ]}
      />
    </>
  );
}

/** What `troupe doctor` would say, or else the server's own error. */
export function Findings({ facts: { server, report } }: { facts: ServerFacts }): JSX.Element {
  const findings = report?.findings ?? [];
  return (
    <>
      {server.error && !findings.some((each) => each.severity === "error") && (
        <Notice tone="error">{asSentence(server.error)}</Notice>
      )}
      {findings.slice(0, 20).map(({ severity, message, fix }, index) => (
        <Notice key={index} tone={severity}>
          <p>{asSentence(message)}</p>
          <p>
            <strong>Fix:</strong> {fix}
          </p>
        </Notice>
      ))}
    </>
  );
}
