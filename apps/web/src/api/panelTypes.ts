// What the Files, Git, Preview and Tunnel panels get from the daemon.

export interface FolderEntry {
  name: string;
  isFolder: boolean;
  isLink: boolean;
  isIgnored: boolean;
}
export interface FileFacts {
  kind: "text" | "unchanged" | "missing" | "large" | "binary" | "undecodable";
  version: string;
  size?: number;
  encoding?: string;
  hasCrlf?: boolean;
}
export interface Search {
  query: string;
  within: string;
  isRegex: boolean;
  matchesCase: boolean;
  isWholeWord: boolean;
}
export interface FoundFile {
  path: string;
  version: string;
  matches: { line: number; before: string; text: string; after: string }[];
}
/** `undo` names the entry of the trash that takes the change back. */
export interface Undoable {
  undo?: string;
}

/** Paths are relative to the top of the repository, and `prefix` is the project's folder in it. */
export interface GitStatus {
  prefix: string;
  head: string;
  branch: string;
  upstream: string;
  ahead: number;
  behind: number;
  operation: string;
  files: { path: string; staged: string; unstaged: string }[];
  count: number;
}
export interface DiffSource {
  path: string;
  isStaged?: boolean;
  isUntracked?: boolean;
  commit?: string;
}
export interface GitPatch {
  header: string;
  hunks: { id: string; text: string }[];
  canBeSplit: boolean;
}
export interface Commit {
  id: string;
  subject: string;
  author: string;
  time: string;
  refs: string;
}
export interface GitRef {
  name: string;
  id: string;
  subject: string;
  track: string;
}
export interface GitRefs {
  refs: GitRef[];
  stashes: { id: string; subject: string }[];
  worktrees: string[];
}

export interface Viewport {
  width: number;
  height: number;
  isMobile: boolean;
}
export interface PreviewTab extends Viewport {
  id: string;
  url: string;
  title: string;
  isLoading: boolean;
  dialog?: { type: string; message?: string; text?: string; options?: unknown };
}
/** An empty `codec` means JPEG. */
export interface FrameFacts {
  number: number;
  scale?: number;
  codec: string;
  isKey: boolean;
}

export interface Tunnel {
  id: string;
  port: number;
  isWorkspace: boolean;
  openedBy: string;
  expiresMs: number;
  url: string;
  restartCount: number;
  ended: string;
}
