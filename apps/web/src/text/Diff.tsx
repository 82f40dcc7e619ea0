import { diffLines } from "diff";
import { useMemo, useState, type JSX, type ReactNode } from "react";

import type { FileChange } from "../api/chatTypes";
import { Button } from "../ui/Button";
import { baseName, counted, revealControls } from "../ui/format";
import { useHighlighting } from "./Code";

export interface DiffLine {
  kind: "context" | "added" | "removed" | "note";
  text: string;
  /** In the new file or, for a removed line, in the old one. */
  number?: number;
}

/** The lines of a patch as `git diff` writes it, without its header if it has hunks. */
export function linesOfPatch(patch: string): DiffLine[] {
  const all = patch.replace(/\n$/, "").split("\n");
  const first = all.findIndex((line) => line.startsWith("@@"));
  if (first < 0)
    return all
      .slice(1)
      .filter((text) => !text.startsWith("index "))
      .map((text) => ({ kind: "note", text }));
  let [before, after] = [0, 0];
  return all.slice(first).map((line): DiffLine => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    const text = line.slice(1).replace(/\r$/, "");
    if (line.startsWith("+")) return { kind: "added", text, number: after++ };
    if (line.startsWith("-")) return { kind: "removed", text, number: before++ };
    if (!line.startsWith(" ")) return { kind: "note", text: line };
    before++;
    return { kind: "context", text, number: after++ };
  });
}

export function linesOfEdit(before: string, after: string): DiffLine[] {
  const parts = diffLines(before, after, { timeout: 200, ignoreNewlineAtEof: true }) ?? [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  return parts.flatMap(({ value, added, removed }) =>
    value
      .replace(/\n$/, "")
      .split("\n")
      .map((text): DiffLine => ({ kind: added ? "added" : removed ? "removed" : "context", text })),
  );
}

const signs = { context: " ", added: "+", removed: "−", note: "" };

interface DiffProps {
  lines: readonly DiffLine[];
  /** Chooses the highlighting. */
  path: string;
  /** Draws a line's number in another way, such as a button. */
  gutter?: (line: DiffLine) => ReactNode;
}

export function Diff({ lines, path, gutter = (line) => line.number }: DiffProps): JSX.Element {
  const [most, setMost] = useState(500);
  const shown = lines.slice(0, most);
  const texts = shown.map((line) => (line.kind === "note" ? "" : revealControls(line.text)));
  const draw = useHighlighting(texts.join("\n"), baseName(path));
  const hasNumbers = lines.some((line) => line.number !== undefined);
  return (
    <div className="diff">
      {shown.map((line, index) => (
        <div key={index} className={`diff-line ${line.kind}`}>
          {hasNumbers && (
            <span className="diff-number">{line.kind !== "note" && gutter(line)}</span>
          )}
          <span className="diff-sign">{signs[line.kind]}</span>
          <code>{line.kind === "note" ? line.text : draw(texts[index] ?? "", index)}</code>
        </div>
      ))}
      {most < lines.length && (
        <Button onClick={() => setMost(most + 5000)}>
          Show more of the {counted(lines.length, "line")}
        </Button>
      )}
    </div>
  );
}

export function DiffCounts({ lines }: { lines: readonly DiffLine[] }): JSX.Element {
  const count = (kind: DiffLine["kind"]): number =>
    lines.filter((line) => line.kind === kind).length;
  return (
    <span className="diff-counts">
      <ins>+{count("added")}</ins> <del>−{count("removed")}</del>
    </span>
  );
}

export function ChangeMark({ change }: { change: string }): JSX.Element {
  return (
    <abbr className={`change-mark ${change}`} title={change}>
      {change === "conflicted" ? "!" : change.charAt(0).toUpperCase()}
    </abbr>
  );
}

export function FilePatch({
  file,
  startsOpen,
}: {
  file: FileChange;
  startsOpen: boolean;
}): JSX.Element {
  const [isOpen, setOpen] = useState(startsOpen);
  const lines = useMemo(() => linesOfPatch(file.patch ?? ""), [file.patch]);
  return (
    <details
      className="card file-patch"
      open={isOpen}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>
        <ChangeMark change={file.change} />
        <span className="ellipsis grow mono">{file.path}</span>
        <DiffCounts lines={lines} />
      </summary>
      {isOpen && <Diff lines={lines} path={file.path} />}
    </details>
  );
}
