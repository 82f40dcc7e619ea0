import {
  Folder,
  FolderPlus,
  GitFork,
  Keyboard,
  MessageSquare,
  Pencil,
  Plus,
  Redo2,
  Square,
  Trash2,
  Undo2,
  type LucideIcon,
} from "lucide-react";
import { useState, type JSX } from "react";

import { act } from "../api/connection";
import type { Overview } from "../api/operations";
import { useMe } from "../api/query";
import {
  forkChat,
  newChat,
  removeChat,
  renameChat,
  restoreChat,
  targetOf,
  titleOf,
} from "../chat/actions";
import { theme, type Theme } from "../state/appearance";
import { navigate, useRoute, withPanel } from "../state/route";
import { closeDialog, openDialog } from "../ui/Dialog";
import { baseName } from "../ui/format";
import type { Suggestion } from "../ui/Listbox";
import { PaletteDialog } from "../ui/PaletteDialog";
import { attempt } from "../ui/toasts";
import { panelsFor } from "./panels";
import { ProjectDialog } from "./ProjectDialog";
import { showShortcuts } from "./shortcuts";
import { themeIcons } from "./Sidebar";

function command(Icon: LucideIcon, label: string, run: () => void, hint?: string): Suggestion {
  return {
    label,
    hint,
    icon: <Icon aria-hidden />,
    run: () => {
      closeDialog();
      run();
    },
  };
}

export function Palette({ overview }: { overview: Overview }): JSX.Element {
  const me = useMe();
  const shown = useRoute();
  const [query, setQuery] = useState("");
  const chat = overview.chats.find((each) => each.id === shown.chat);
  const all = [
    ...(me.canChange ? [command(Plus, "New chat", () => newChat(), "Alt N")] : []),
    ...panelsFor(me.canChange).map(({ name, title, icon }, index) =>
      command(icon, `Show ${title}`, () => navigate(withPanel(name)), `Alt ${(index + 1) % 10}`),
    ),
    ...(me.canChange && chat
      ? [
          command(Square, "Stop the turn", () => attempt(act("chat.cancel", targetOf(chat)))),
          command(Undo2, "Undo the last turn", () => restoreChat(targetOf(chat), "undo")),
          command(Redo2, "Redo", () => restoreChat(targetOf(chat), "redo")),
          command(GitFork, "Fork the chat", () => forkChat(targetOf(chat))),
          command(Pencil, "Rename the chat", () => renameChat(chat)),
          command(Trash2, "Delete the chat", () => removeChat(chat)),
        ]
      : []),
    ...(me.canChange && !me.project
      ? [command(FolderPlus, "Open a project", () => openDialog(<ProjectDialog />))]
      : []),
    ...(["light", "dark", "system"] as Theme[]).map((each) =>
      command(themeIcons[each], `Use the ${each} theme`, () => theme.set(each)),
    ),
    command(Keyboard, "Keyboard shortcuts", showShortcuts),
    ...overview.projects.map(({ path }) =>
      command(Folder, baseName(path), () => navigate({ project: path, chat: "" }), path),
    ),
    ...overview.chats.map((each) =>
      command(
        MessageSquare,
        titleOf(each),
        () => navigate({ ...targetOf(each), ...withPanel("chat") }),
        baseName(each.project),
      ),
    ),
  ];
  const words = query.toLowerCase().split(" ");
  const matches = all
    .filter(({ label }) => words.every((word) => label.toLowerCase().includes(word)))
    .slice(0, 60);
  return (
    <PaletteDialog
      title="Command palette"
      label="Command"
      placeholder="Type a command, a chat or a project"
      query={query}
      onQuery={setQuery}
      items={matches}
      emptyText="Nothing matches. The sidebar's search also looks inside chats."
    />
  );
}
