import type { JSX } from "react";

import type { Copy, Entry, Report, Server } from "../api/serverTypes";
import { counted, formatBytes } from "../ui/format";
import { Badge } from "../ui/Panel";

/** All that is known about one server. */
export interface ServerFacts {
  server: Server;
  copies: Copy[];
  entry: Entry | undefined;
  report: Report | undefined;
}

export function StatusBadge({ status }: { status: string }): JSX.Element {
  const tone =
    status === "connected"
      ? "good"
      : ["failed", "suspended"].includes(status)
        ? "error"
        : ["idle", "disabled", "removed"].includes(status)
          ? ""
          : "warning";
  return <Badge tone={tone}>{status === "needs-auth" ? "needs a login" : status}</Badge>;
}

export function summaryOf({ server, copies, report }: ServerFacts): string {
  const sum = (count: (copy: Copy) => number): number =>
    copies.reduce((total, copy) => total + count(copy), 0);
  const memory = sum((copy) => copy.memoryBytes);
  const restarts = sum((copy) => copy.restartCount);
  return [
    server.transport,
    server.toolCount > 0 && counted(server.toolCount, "tool"),
    report?.tokenCount && `about ${counted(report.tokenCount, "token")}`,
    memory > 0 && formatBytes(memory),
    copies.length > 1 && counted(copies.length, "copy", "copies"),
    restarts > 0 && counted(restarts, "restart"),
  ]
    .filter(Boolean)
    .join(" · ");
}
