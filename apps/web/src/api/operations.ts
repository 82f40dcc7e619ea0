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
}

export type Operation = keyof Operations;
export type Params<O extends Operation> = Operations[O][0];
export type Result<O extends Operation> = Operations[O][1];
