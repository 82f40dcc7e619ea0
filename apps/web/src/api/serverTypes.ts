// `docs/scripting.md` describes most of these.

export interface Server {
  name: string;
  transport: string;
  status: string;
  toolCount: number;
  protocolVersion?: string;
  error?: string;
}

export interface Copy extends Server {
  copy: number;
  pid?: number;
  owner?: string;
  uptimeMs?: number;
  memoryBytes: number;
  callCount: number;
  runningCallCount: number;
  restartCount: number;
  differsIn?: string[];
  isUsedHere: boolean;
}

export interface Entry {
  name: string;
  command?: string;
  args?: string[];
  url?: string;
  auth?: string;
  enabled: boolean;
  trusted: boolean;
  source?: string;
  importedFrom?: string;
  untrustedBecause?: string;
}

export interface Finding {
  kind: string;
  severity: "error" | "warning";
  message: string;
  fix: string;
}
export interface Report {
  name: string;
  tokenCount?: number;
  findings: Finding[];
}

export interface Tool {
  tool: string;
  description: string;
  inputSchema: unknown;
  annotations?: unknown;
}

export interface Call {
  id: number;
  startedAtMs: number;
  host: string;
  server: string;
  method: string;
  tool?: string;
  durationMs: number;
  outcome: string;
  arguments?: unknown;
  result?: unknown;
  error?: string;
  delivery?: string;
}
