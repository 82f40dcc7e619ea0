// What can be done with a chat, from its menu, the palette or a slash command.

import { lazy } from "react";

import type { Chat } from "../api/chatTypes";
import { act } from "../api/connection";
import type { InChat } from "../api/operations";
import { navigate, route, withPanel } from "../state/route";
import { askForText, confirmAction, openDialog } from "../ui/Dialog";
import { attempt } from "../ui/toasts";
import { focusPrompt } from "./drafts";

const RestoreDialog = lazy(() => import("../history/RestoreDialog"));
const TrustDialog = lazy(() => import("../servers/TrustDialog"));

export function targetOf(chat: Chat): InChat {
  return { project: chat.project, chat: chat.id };
}

export function titleOf(chat: Chat): string {
  return chat.title || "Untitled chat";
}

export function newChat(project = route.get().project): void {
  navigate({ project, chat: "", ...withPanel("chat") });
  focusPrompt();
}

export function renameChat(chat: Chat): void {
  askForText("Rename the chat", "Rename", "Title", chat.title, (title) =>
    act("chat.configure", { ...targetOf(chat), changes: { title } }),
  );
}

export function forkChat(target: InChat): void {
  attempt(act("chat.fork", target).then(({ id }) => navigate({ chat: id })));
}

export function removeChat(chat: Chat): void {
  confirmAction(
    "Delete the chat?",
    "Delete",
    `"${titleOf(chat)}" and its checkpoints are deleted for good. The project's files stay as they are.`,
    async () => {
      await act("chat.remove", targetOf(chat));
      if (route.get().chat === chat.id) navigate({ chat: "" }, "replace");
    },
  );
}

/** `to` is a turn, a restore such as `r1`, `undo` or `redo`. */
export function restoreChat(target: InChat, to: string): void {
  openDialog(<RestoreDialog target={target} to={to} />);
}

export function startChatInWorktree(project: string): void {
  askForText("New chat in a worktree", "Create", "Name of its branch", "", async (name) => {
    const { path } = await act("git.addWorktree", { project, name });
    navigate({ project: path, chat: "", ...withPanel("chat") });
  });
}

export function reviewTrust(project: string, servers: string[], folder: boolean): void {
  openDialog(<TrustDialog project={project} servers={servers} folder={folder} />);
}

interface SlashCommand {
  name: string;
  hint: string;
  /** Without this, the command goes to the daemon as a prompt. */
  run?: (target: InChat, argument: string) => void;
}

export const slashCommands: readonly SlashCommand[] = [
  {
    name: "undo",
    hint: "Go back to before the last turn",
    run: (target) => restoreChat(target, "undo"),
  },
  { name: "redo", hint: "Take the last undo back", run: (target) => restoreChat(target, "redo") },
  {
    name: "restore",
    hint: "Go to the state after that turn",
    run: (target, turn) => {
      if (turn) restoreChat(target, turn);
      else navigate(withPanel("history"));
    },
  },
  {
    name: "checkpoints",
    hint: "Show the tree of turns",
    run: () => navigate(withPanel("history")),
  },
  {
    name: "diff",
    hint: "Show what a turn or the chat has changed",
    run: (_target, turn) => navigate({ ...withPanel("history"), turn }),
  },
  { name: "fork", hint: "Copy this chat", run: forkChat },
  {
    name: "rename",
    hint: "Give the chat a title",
    run: (target, title) => attempt(act("chat.configure", { ...target, changes: { title } })),
  },
  {
    name: "account",
    hint: "Go on with another account",
    run: (target, account) => {
      if (account) attempt(act("chat.configure", { ...target, changes: { account } }));
      else navigate(withPanel("accounts"));
    },
  },
  { name: "model", hint: "Change the model" },
  { name: "effort", hint: "Change how hard the model thinks" },
  { name: "mode", hint: "ask, accept-edits or plan" },
  { name: "clear", hint: "Start a new conversation in this chat" },
];
