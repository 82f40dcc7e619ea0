import {
  Bell,
  Folder,
  FolderPlus,
  Keyboard,
  LogOut,
  Monitor,
  Moon,
  Plus,
  Search,
  Sun,
  X,
} from "lucide-react";
import { useState, type JSX, type ReactNode } from "react";

import type { Chat } from "../api/chatTypes";
import { act } from "../api/connection";
import type { Overview, Person, Project } from "../api/operations";
import { useMe, useQuery } from "../api/query";
import { newChat, titleOf } from "../chat/actions";
import { outbox } from "../chat/outbox";
import { theme, type Theme } from "../state/appearance";
import { Link, useRoute, withPanel } from "../state/route";
import { useStore } from "../state/store";
import { Button, IconButton } from "../ui/Button";
import { confirmAction, openDialog } from "../ui/Dialog";
import { baseName, formatAge } from "../ui/format";
import { Menu } from "../ui/Menu";
import { Loaded, Spinner } from "../ui/Notice";
import { Avatar, Badge } from "../ui/Panel";
import { attempt } from "../ui/toasts";
import { canAskToNotify, unread } from "./notifications";
import { ProjectDialog } from "./ProjectDialog";
import { showShortcuts } from "./shortcuts";

export const themeIcons = { system: Monitor, light: Sun, dark: Moon };

function ChatLink({ chat, people }: { chat: Chat; people: readonly Person[] }): JSX.Element {
  const me = useMe();
  const isCurrent = useRoute().chat === chat.id;
  const isUnread = useStore(unread).has(chat.id);
  const watchers = people.filter(
    ({ id, views }) => id !== me.id && views.some((view) => view.chat === chat.id),
  );
  let mark: ReactNode = <small>{formatAge(chat.updatedMs)}</small>;
  if (isUnread) mark = <Badge tone="accent">Done</Badge>;
  if (chat.state === "running") mark = <Spinner label="Running" />;
  if (chat.state === "waiting") mark = <Badge tone="warning">Waiting</Badge>;
  return (
    <li>
      <Link
        className="list-row"
        to={{ project: chat.project, chat: chat.id, ...withPanel("chat") }}
        aria-current={isCurrent ? "page" : undefined}
      >
        <span className="ellipsis grow">{titleOf(chat)}</span>
        {watchers.slice(0, 2).map(({ id, name }) => (
          <Avatar key={id} name={name} />
        ))}
        {mark}
      </Link>
    </li>
  );
}

interface GroupProps {
  project: Project;
  chats: readonly Chat[];
  people: readonly Person[];
  showMore?: () => void;
}

function ProjectGroup({
  project: { path, chatCount, isDemo },
  chats,
  people,
  showMore,
}: GroupProps): JSX.Element {
  const me = useMe();
  const isCurrent = useRoute().project === path;
  const missed = useStore(unread);
  const neverStarted = useStore(outbox).filter(
    (entry) => entry.project === path && entry.options && entry.failure,
  );
  // Of other projects, only the chats that want attention are listed.
  const shown =
    isCurrent || !showMore
      ? chats
      : chats.filter((chat) => chat.state !== "idle" || missed.has(chat.id));
  return (
    <li className="project-group">
      <div className="project-row">
        <Link
          className="list-row"
          to={{ project: path, chat: "" }}
          title={path}
          aria-current={isCurrent ? "true" : undefined}
        >
          <Folder aria-hidden />
          <strong className="ellipsis">{baseName(path)}</strong>
          {isDemo && <Badge>Demo</Badge>}
        </Link>
        {me.canChange && !me.project && chatCount === 0 && !isCurrent && (
          <IconButton
            icon={X}
            label={`Take ${baseName(path)} off the list`}
            onClick={() => attempt(act("project.forget", { project: path }))}
          />
        )}
        {me.canChange && (
          <IconButton
            icon={Plus}
            label={`New chat in ${baseName(path)}`}
            onClick={() => newChat(path)}
          />
        )}
      </div>
      <ul className="chat-links">
        {neverStarted.map(({ chat, prompt }) => (
          <li key={prompt.id}>
            <Link className="list-row" to={{ project: path, chat, ...withPanel("chat") }}>
              <span className="ellipsis grow">{prompt.text}</span>
              <Badge tone="error">Not sent</Badge>
            </Link>
          </li>
        ))}
        {shown.map((chat) => (
          <ChatLink key={chat.id} chat={chat} people={people} />
        ))}
        {isCurrent && chatCount === 0 && <li className="muted list-note">No chats yet</li>}
        {isCurrent && showMore && chatCount > chats.length && (
          <li>
            <button type="button" className="list-row muted" onClick={showMore}>
              Show older chats
            </button>
          </li>
        )}
      </ul>
    </li>
  );
}

function logOut(): void {
  confirmAction(
    "Log this browser out?",
    "Log out",
    "It will need a new link to get in again. Chats and terminals go on.",
    () => act("people.logOut", { others: false }).catch(() => undefined),
  );
}

export function Sidebar({
  overview,
  people,
  showMore,
}: {
  overview: Overview;
  people: readonly Person[];
  showMore: () => void;
}): JSX.Element {
  const me = useMe();
  const [words, setWords] = useState("");
  const search = words.trim();
  const found = useQuery("overview", search ? { search, chatsEach: 50 } : undefined, [], {
    keepsLast: true,
    afterMs: 150,
  });
  const chosenTheme = useStore(theme);
  const groups = ({ projects, chats }: Overview): ReactNode => {
    const listed = search ? projects.filter((project) => project.chatCount > 0) : projects;
    if (search && listed.length === 0)
      return <p className="muted list-note">No chat has all of those words.</p>;
    return (
      <ul>
        {listed.map((project) => (
          <ProjectGroup
            key={project.path}
            project={project}
            chats={chats.filter((chat) => chat.project === project.path)}
            people={people}
            showMore={search ? undefined : showMore}
          />
        ))}
      </ul>
    );
  };
  return (
    <nav className="sidebar" aria-label="Projects and chats">
      <div className="brand">
        <img src="/icon.svg" alt="" />
        <strong className="grow">Troupe</strong>
        {me.canChange && !me.project && (
          <IconButton
            icon={FolderPlus}
            label="Open a project"
            onClick={() => openDialog(<ProjectDialog />)}
          />
        )}
      </div>
      <label className="search-box">
        <Search aria-hidden />
        <input
          type="search"
          aria-label="Search chats"
          placeholder="Search chats"
          value={words}
          onChange={({ target }) => setWords(target.value)}
        />
      </label>
      <div className="sidebar-list">
        {search ? (
          <Loaded query={found} loading="Searching…">
            {groups}
          </Loaded>
        ) : (
          groups(overview)
        )}
      </div>
      {canAskToNotify() && overview.chats.length > 0 && (
        <Button
          icon={Bell}
          tone="quiet"
          onClick={() => {
            attempt(Notification.requestPermission().then(() => unread.set(new Set(unread.get()))));
          }}
        >
          Notify me when a chat waits
        </Button>
      )}
      <div className="sidebar-foot">
        <Avatar name={me.name} />
        <span className="ellipsis grow">
          {me.name} <small>{me.role}</small>
        </span>
        <Menu
          label="Theme"
          icon={themeIcons[chosenTheme]}
          items={(["system", "light", "dark"] as Theme[]).map((each) => ({
            label: each.charAt(0).toUpperCase() + each.slice(1),
            icon: themeIcons[each],
            isChosen: each === chosenTheme,
            run: () => theme.set(each),
          }))}
        />
        <Menu
          label="More"
          items={[
            { label: "Keyboard shortcuts", icon: Keyboard, run: showShortcuts },
            { label: "Log out", icon: LogOut, run: logOut },
          ]}
        />
      </div>
    </nav>
  );
}
