export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return counted(bytes, "byte");
  const power = Math.min(3, Math.floor(Math.log2(bytes) / 10));
  const value = bytes / 1024 ** power;
  return `${value.toFixed(value < 10 ? 1 : 0)} ${" KMG".charAt(power)}iB`;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${ms.toFixed(ms < 10 && ms % 1 ? 1 : 0)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`;
  if (ms < 3_600_000) return `${Math.round(ms / 60_000)} min`;
  return ms < 172_800_000 ? `${Math.round(ms / 3_600_000)} h` : `${Math.round(ms / 86_400_000)} d`;
}

export function formatAge(timeMs: number): string {
  const age = Date.now() - timeMs;
  return age < 60_000 ? "now" : formatDuration(age);
}

export function formatTime(timeMs: number): string {
  const isToday = new Date(timeMs).toDateString() === new Date().toDateString();
  return new Date(timeMs).toLocaleString(undefined, {
    dateStyle: isToday ? undefined : "medium",
    timeStyle: "short",
  });
}

/** Empty if nothing is known to have been spent. */
export function formatCost(known: number | undefined, least: number | undefined): string {
  const dollars = known ?? least ?? 0;
  return dollars > 0
    ? `${known === undefined ? "at least " : ""}$${dollars.toFixed(dollars < 0.1 ? 4 : 2)}`
    : "";
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1) || path;
}

export function relativeTo(project: string, path: string): string {
  return path.startsWith(`${project}/`) ? path.slice(project.length + 1) : path;
}

/** The daemon's messages begin in lower case and have no full stop, as they follow `error:`. */
export function asSentence(message: string): string {
  return (
    message.charAt(0).toUpperCase() +
    message.slice(1) +
    (/[.?!]$/.test(message) || message.includes("\n") ? "" : ".")
  );
}

/** Shows the characters that could hide or reorder what somebody is asked to approve. */
export function revealControls(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Bidi_Control}\u200b\u2028\u2029]/gu,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Null for any address that a click should not open. */
export function safeLink(address: string): string | null {
  return /^(https?:\/\/|mailto:)/i.test(address) ? address : null;
}

/** A path on one line. `protocol/web/path_text.hpp` says how bytes that are not UTF-8 arrive. */
export function shownPath(path: string): string {
  return revealControls(path)
    .replaceAll("\n", "↵")
    .replace(
      /[\u{f0080}-\u{f00ff}]/gu,
      (byte) => `\\x${(byte.codePointAt(0) ?? 0).toString(16).slice(-2)}`,
    );
}
