// CodeMirror's set-up, and the conflicts that Git marks in a text.

import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import {
  bracketMatching,
  indentOnInput,
  indentUnit,
  syntaxHighlighting,
} from "@codemirror/language";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { EditorState, type Extension, type Text } from "@codemirror/state";
import {
  Decoration,
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

import { styleNonce } from "../state/appearance";

export interface Conflict {
  from: number;
  to: number;
  ours: string;
  theirs: string;
}

const conflictsByText = new WeakMap<Text, Conflict[]>();

export function conflictsIn(doc: Text): Conflict[] {
  const known = conflictsByText.get(doc);
  if (known) return known;
  const found: Conflict[] = [];
  let open: Conflict | undefined;
  let side: "ours" | "theirs" | undefined;
  let position = 0;
  for (const line of doc.iterLines()) {
    const from = position;
    position += line.length + 1;
    if (line.startsWith("<<<<<<< "))
      [open, side] = [{ from, to: from, ours: "", theirs: "" }, "ours"];
    else if (!open) continue;
    else if (side === "ours" && line.startsWith("|||||||")) side = undefined;
    else if (side !== "theirs" && /^=======\r?$/.test(line)) side = "theirs";
    else if (side === "theirs" && line.startsWith(">>>>>>> ")) {
      found.push({ ...open, to: Math.min(position, doc.length) });
      open = undefined;
    } else if (side) open[side] += `${line}\n`;
  }
  conflictsByText.set(doc, found);
  return found;
}

const conflictMarks = EditorView.decorations.compute(["doc"], ({ doc }) =>
  Decoration.set(
    conflictsIn(doc).map(({ from, to }) => Decoration.mark({ class: "conflict" }).range(from, to)),
  ),
);

export function editorSetup(text: string, label: string, canChange: boolean): Extension {
  return [
    EditorView.cspNonce.of(styleNonce),
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    // A carriage return in a file with mixed line ends stays a character, and so is saved as it was.
    EditorState.lineSeparator.of("\n"),
    EditorView.clipboardInputFilter.of((pasted) => pasted.replaceAll("\r\n", "\n")),
    EditorState.readOnly.of(!canChange),
    indentUnit.of(/^(\t| {2}(?=\S)| {4}(?=\S))/m.exec(text)?.[1] ?? "  "),
    lineNumbers(),
    history(),
    highlightSpecialChars(),
    highlightActiveLine(),
    highlightSelectionMatches(),
    indentOnInput(),
    bracketMatching(),
    syntaxHighlighting(classHighlighter),
    conflictMarks,
    keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, indentWithTab]),
  ];
}

/** The one change that turns `before` into `after`, so that the cursor stays where it can. */
export function changeBetween(
  before: string,
  after: string,
): { from: number; to: number; insert: string } {
  const most = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < most && before[start] === after[start]) ++start;
  while (end < most - start && before.at(-1 - end) === after.at(-1 - end)) ++end;
  return { from: start, to: before.length - end, insert: after.slice(start, after.length - end) };
}
