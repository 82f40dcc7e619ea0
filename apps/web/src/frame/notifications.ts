// Tells the person when a chat that they are not looking at ends or waits.

import { useEffect, useRef } from "react";

import type { Chat } from "../api/chatTypes";
import { titleOf } from "../chat/actions";
import { navigate, panelsOf, route, useRoute, withPanel } from "../state/route";
import { Store, useStore } from "../state/store";
import { baseName } from "../ui/format";
import { toast } from "../ui/toasts";

/** The chats that have ended out of sight. */
export const unread = new Store<ReadonlySet<string>>(new Set());

export function canAskToNotify(): boolean {
  return "Notification" in window && Notification.permission === "default";
}

function isShown(id: string): boolean {
  return route.get().chat === id && panelsOf(route.get()).includes("chat");
}

function announce(chat: Chat): void {
  const text = `"${titleOf(chat)}" ${chat.state === "waiting" ? "is waiting for an answer" : "has finished"}.`;
  const open = (): void => {
    navigate({ project: chat.project, chat: chat.id, ...withPanel("chat") });
  };
  if (!isShown(chat.id)) toast({ text, action: { label: "Open", run: open } });
  if (!isShown(chat.id) || document.hidden) unread.set(new Set(unread.get()).add(chat.id));
  if (document.hasFocus() || !("Notification" in window) || Notification.permission !== "granted")
    return;
  try {
    new Notification(`Troupe: ${baseName(chat.project)}`, { body: text, tag: chat.id }).onclick =
      () => {
        focus();
        open();
      };
  } catch {
    // Android's Chrome shows only those of service workers. The page's title still counts the chat.
  }
}

function markRead(): void {
  const rest = [...unread.get()].filter((id) => document.hidden || !isShown(id));
  if (rest.length < unread.get().size) unread.set(new Set(rest));
}

route.subscribe(markRead);
document.addEventListener("visibilitychange", markRead);

/** Also keeps the page's title. */
export function useNotifications(chats: readonly Chat[] | undefined): void {
  const last = useRef<Map<string, Chat>>(undefined);
  useEffect(() => {
    if (!chats) return;
    for (const chat of last.current ? chats : []) {
      const before = last.current?.get(chat.id);
      const hasChanged = before
        ? before.state !== chat.state || before.turns !== chat.turns
        : chat.state === "waiting";
      if (hasChanged && chat.state !== "running") announce(chat);
    }
    last.current = new Map(chats.map((chat) => [chat.id, chat]));
  }, [chats]);
  const shown = useRoute();
  const missed = useStore(unread);
  const count =
    chats?.filter((chat) => chat.state === "waiting" || missed.has(chat.id)).length ?? 0;
  const name = chats?.find((chat) => chat.id === shown.chat)?.title ?? baseName(shown.project);
  useEffect(() => {
    document.title = `${count > 0 ? `(${count}) ` : ""}${name ? `${name} · ` : ""}Troupe`;
  }, [count, name]);
}
