// What the page can ask of the daemon: each operation's parameters, and its result.

import type {
  Answer,
  Chat,
  ChatDiff,
  ChatEvent,
  ChatOptions,
  ChatStatus,
  Checkpoints,
  Engine,
  Prompt,
  RestoreOptions,
  RestorePlan,
} from "./chatTypes";
import type {
  Commit,
  DiffSource,
  FileFacts,
  FolderEntry,
  FoundFile,
  FrameFacts,
  GitPatch,
  GitRefs,
  GitStatus,
  PreviewTab,
  Search,
  Tunnel,
  Undoable,
  Viewport,
} from "./panelTypes";
import type { Call, Copy, Entry, Report, Server, Tool } from "./serverTypes";

export type Role = "viewer" | "member" | "owner";

export interface Login {
  id: string;
  name: string;
  role: Role;
  /** The one project that this person can open, or empty for all. */
  project: string;
  linkLeftFor: string;
  build: string;
  revision: number;
}

export interface Person extends Pick<Login, "id" | "name" | "role" | "project"> {
  isPresent: boolean;
  views: { project: string; chat: string }[];
  browsers: number;
  invitedUntilMs: number;
}

export interface Project {
  path: string;
  chatCount: number;
  isDemo: boolean;
  hasLostVariables: boolean;
}
export interface Overview {
  projects: Project[];
  chats: Chat[];
}
export interface Invitation {
  url: string;
  expiresMs: number;
  isLocal: boolean;
}
export interface TerminalTab {
  id: string;
  title: string;
  openedBy: string;
  isOwn: boolean;
  isShared: boolean;
  isBusy: boolean;
  ended: string;
}
export interface TerminalSize {
  columns: number;
  rows: number;
}

export type Nothing = Record<string, never>;
export interface InProject {
  project: string;
}
export interface InChat extends InProject {
  chat: string;
}
export interface OfServer extends InProject {
  server: string;
}
interface OfTerminal {
  terminal: string;
}

interface OfPath extends InProject {
  path: string;
}
interface OfPaths extends InProject {
  paths: string[];
}
interface Named extends InProject {
  name: string;
}
interface OfTab extends InProject {
  tab: string;
}

interface Operations {
  ping: [Nothing, Nothing];
  changes: [{ after: number }, { revision: number; topics: string[] }];
  overview: [{ chatsEach: number; search?: string }, Overview];
  "project.add": [{ path: string }, { path: string }];
  "project.forget": [InProject, Nothing];
  "project.folders": [{ path: string }, string[]];
  "files.find": [InProject & { query: string }, string[]];

  "people.list": [Nothing, { people: Person[] }];
  "people.show": [InChat, Nothing];
  "people.invite": [{ name: string; role: Role; only: string; minutes: number }, Invitation];
  "people.revoke": [{ person: string }, Nothing];
  "people.logOut": [{ others: boolean }, Nothing];

  "chat.start": [InChat & { options: ChatOptions }, Chat];
  "chat.send": [InChat & { prompt: Prompt }, { turn: number }];
  "chat.earlier": [InChat & { before: number }, ChatEvent[]];
  "chat.events": [InChat & { after: number }, ChatEvent[]];
  "chat.status": [InChat, ChatStatus];
  "chat.answer": [InChat & { request: string; answer: Answer }, Nothing];
  "chat.configure": [InChat & { changes: Omit<ChatOptions, "engine"> & { title?: string } }, Chat];
  "chat.unqueue": [InChat & { turn: number }, Nothing];
  "chat.cancel": [InChat, Nothing];
  "chat.fork": [InChat, Chat];
  "chat.remove": [InChat, Nothing];
  "chat.checkpoints": [InChat, Checkpoints];
  "chat.diff": [InChat & { turn: number }, ChatDiff];
  "chat.restore": [InChat & { how: RestoreOptions }, RestorePlan];
  "chat.models": [InProject & ChatOptions, { models: { id: string; name: string }[] }];
  "chat.rules": [InProject, { rules: { number: number; tool: string; input?: unknown }[] }];
  "chat.forgetRule": [InProject & { rule: number }, Nothing];

  "accounts.list": [
    InProject,
    { engines: Engine[]; defaultEngine: string; defaultAccount: string },
  ];
  "accounts.logIn": [InProject & { engine: string; account: string }, { id: string }];
  "accounts.remove": [InProject & { engine: string; account: string }, Nothing];

  "servers.status": [InProject, { servers: Server[]; copies: Copy[] }];
  "servers.entries": [
    InProject,
    { servers: Entry[]; warnings: string[]; untrustedCount: number; trustsFolder: boolean },
  ];
  "servers.findings": [InProject, Report[]];
  "servers.entry": [OfServer, { file: string; json: string }];
  "servers.save": [OfServer & { json: string; expected: string; to: string }, Nothing];
  "servers.remove": [OfServer, Nothing];
  "servers.switch": [OfServer & { enabled: boolean }, Nothing];
  "servers.otherHosts": [
    InProject,
    { name: string; title: string; servers: string[]; isImported: boolean }[],
  ];
  "servers.import": [InProject & { hosts: string[] }, Nothing];
  "servers.review": [
    InProject & { servers: string[]; folder: boolean },
    { text: string; subject: string; warnings: string[]; digest: string },
  ];
  "servers.trust": [InProject & { servers: string[]; folder: boolean; digest: string }, Nothing];
  "servers.tools": [OfServer, { tools: Tool[] }];
  /** The arguments and the result are JSON as text. */
  "servers.call": [OfServer & { tool: string; arguments: string }, string];
  "servers.calls": [OfServer, Call[]];
  "servers.callDetails": [InProject & { call: number }, Call];
  "servers.log": [OfServer & { copy?: number }, string];
  "servers.resources": [OfServer, { resources: unknown[]; resourceTemplates: unknown[] }];
  "servers.read": [OfServer & { uri: string }, unknown];
  "servers.reconnect": [OfServer & { copy?: number }, Nothing];
  "servers.stopCopy": [InProject & { copy: number }, Nothing];
  "servers.logIn": [OfServer & { issuer: string }, Nothing];
  "servers.pasteRedirect": [InProject & { address: string }, Nothing];
  "servers.logOut": [OfServer, Nothing];

  "terminal.list": [InProject, TerminalTab[]];
  "terminal.open": [InProject, { id: string }];
  /** The output comes as bytes. */
  "terminal.read": [
    OfTerminal & { after?: number },
    TerminalSize & { end: number; startsOver: boolean; ended: string },
  ];
  /** The input goes as bytes. */
  "terminal.write": [OfTerminal, Nothing];
  "terminal.resize": [OfTerminal & TerminalSize, Nothing];
  "terminal.share": [OfTerminal & { isShared: boolean }, Nothing];
  "terminal.close": [OfTerminal, Nothing];
  "terminal.ports": [InProject, { port: number; program: string }[]];

  "files.list": [OfPath, { entries: FolderEntry[]; count: number }];
  /** In these four, the content travels as bytes. */
  "files.read": [OfPath & { version?: string; encoding: string }, FileFacts];
  "files.download": [OfPath, Nothing];
  "files.save": [
    OfPath & { version: string; encoding: string; keepsOld: boolean; hadCrlf?: boolean },
    { version: string },
  ];
  "files.create": [OfPath & { isFolder?: boolean }, Nothing];
  "files.move": [OfPath & { to: string }, Nothing];
  "files.copy": [OfPath & { to: string }, Nothing];
  "files.delete": [OfPath, Undoable];
  "files.search": [
    InProject & Search,
    { files: FoundFile[]; hasMore: boolean; skippedCount: number },
  ];
  "files.replace": [
    InProject & Search & { replacement: string; files: Omit<FoundFile, "matches">[] },
    Undoable,
  ];
  "trash.list": [InProject, { id: string; title: string; author: string; paths: string[] }[]];
  "trash.undo": [InProject & { undo: string; isForced?: boolean }, Nothing];
  "trash.empty": [InProject, Nothing];

  /** Null outside a repository. */
  "git.status": [InProject, GitStatus | null];
  "git.diff": [InProject & DiffSource, GitPatch];
  "git.log": [InProject & { count: number }, Commit[]];
  "git.show": [
    InProject & { commit: string },
    { message: string; files: { path: string; change: string }[] },
  ];
  "git.refs": [InProject, GitRefs];
  "git.init": [InProject, Nothing];
  "git.stage": [OfPaths, Nothing];
  "git.unstage": [OfPaths, Nothing];
  "git.discard": [OfPaths, Undoable];
  "git.applyHunk": [InProject & DiffSource & { hunk: string; discards: boolean }, Undoable];
  "git.commit": [InProject & { message: string; amends: boolean }, Nothing];
  "git.finish": [InProject & { aborts?: boolean }, Undoable];
  "git.switch": [Named, Nothing];
  "git.createBranch": [Named, Nothing];
  "git.deleteBranch": [Named, Nothing];
  "git.merge": [Named, Nothing];
  "git.createTag": [Named & { target: string }, Nothing];
  "git.deleteTag": [Named, Nothing];
  "git.stash": [InProject, Nothing];
  "git.popStash": [Named, Nothing];
  "git.dropStash": [Named, Nothing];
  "git.storeStash": [Named & { message: string }, Nothing];
  "git.fetch": [InProject, Nothing];
  "git.pull": [InProject, Nothing];
  /** Pushes the tag of that name, or else the branch. */
  "git.push": [InProject & { name?: string }, Nothing];
  "git.addWorktree": [Named, { path: string }];
  "git.removeWorktree": [OfPath, Undoable];

  "preview.tabs": [
    InProject,
    { hasChromium: boolean; tabs?: PreviewTab[]; current?: string; failure?: string },
  ];
  /** The picture comes as bytes. */
  "preview.frame": [
    OfTab & { stream: string; after: number; codecs: string[]; needsKey: boolean },
    FrameFacts,
  ];
  "preview.open": [InProject, { id: string }];
  "preview.choose": [OfTab, Nothing];
  "preview.close": [OfTab, Nothing];
  "preview.navigate": [OfTab & { url: string }, unknown];
  "preview.go": [OfTab & { where: "back" | "forward" | "reload" }, unknown];
  "preview.resize": [OfTab & Viewport, Nothing];
  /** `event` has the parameters of a command in the `Input` domain of the DevTools Protocol. */
  "preview.input": [OfTab & { kind: "mouse" | "key" | "text"; event: object }, Nothing];
  "preview.answer": [OfTab & { accepts: boolean; text: string }, unknown];
  "preview.pick": [
    OfTab & { x: number; y: number },
    { url: string; selector: string; html: string } | null,
  ];
  "preview.console": [OfTab, { level: string; text: string }[]];
  "preview.evaluate": [OfTab & { expression: string }, Nothing];
  "preview.clearConsole": [OfTab, Nothing];

  "tunnel.list": [InProject, { tunnels: Tunnel[]; hasCloudflared: boolean }];
  "tunnel.open": [
    InProject & { isWorkspace: boolean; port: number; seconds: number; hidesHost: boolean },
    Nothing,
  ];
  "tunnel.close": [InProject & { tunnel: string }, Nothing];
  "tunnel.link": [InProject, { url: string }];
}

export type Operation = keyof Operations;
export type Params<O extends Operation> = Operations[O][0];
export type Result<O extends Operation> = Operations[O][1];
