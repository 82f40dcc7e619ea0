import {
  AppWindow,
  Files,
  GitBranch,
  Globe,
  History,
  KeyRound,
  MessageSquare,
  Server,
  SquareTerminal,
  Users,
  type LucideIcon,
} from "lucide-react";
import { lazy, type ComponentType } from "react";

import type { Project } from "../api/operations";
import ChatPanel from "../chat/ChatPanel";
import type { PanelName } from "../state/route";

export interface PanelProps {
  project: Project;
}

interface PanelDefinition {
  name: PanelName;
  title: string;
  icon: LucideIcon;
  /** All but the chat are loaded when they are first opened. */
  view: ComponentType<PanelProps>;
  isForMembers?: boolean;
}

export const panels: readonly PanelDefinition[] = [
  { name: "chat", title: "Chat", icon: MessageSquare, view: ChatPanel },
  {
    name: "history",
    title: "History",
    icon: History,
    view: lazy(() => import("../history/HistoryPanel")),
  },
  { name: "files", title: "Files", icon: Files, view: lazy(() => import("../files/FilesPanel")) },
  { name: "git", title: "Git", icon: GitBranch, view: lazy(() => import("../git/GitPanel")) },
  {
    name: "terminal",
    title: "Terminal",
    icon: SquareTerminal,
    view: lazy(() => import("../terminal/TerminalPanel")),
  },
  {
    name: "preview",
    title: "Preview",
    icon: AppWindow,
    view: lazy(() => import("../preview/PreviewPanel")),
  },
  {
    name: "servers",
    title: "Servers",
    icon: Server,
    view: lazy(() => import("../servers/ServersPanel")),
  },
  {
    name: "tunnel",
    title: "Tunnel",
    icon: Globe,
    view: lazy(() => import("../tunnel/TunnelPanel")),
    isForMembers: true,
  },
  {
    name: "accounts",
    title: "Accounts",
    icon: KeyRound,
    view: lazy(() => import("../accounts/AccountsPanel")),
    isForMembers: true,
  },
  {
    name: "people",
    title: "People",
    icon: Users,
    view: lazy(() => import("../people/PeoplePanel")),
  },
];

export function panelsFor(canChange: boolean): PanelDefinition[] {
  return panels.filter((panel) => canChange || !panel.isForMembers);
}
