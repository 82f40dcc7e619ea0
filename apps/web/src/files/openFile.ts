// One file in the editor: what is on the disk, what has been typed, and which version that began from.

import { isolateHistory } from "@codemirror/commands";
import { StateEffect, Text } from "@codemirror/state";
import { EditorView } from "@codemirror/view";

import { act, asFailure, ask, type Failure } from "../api/connection";
import type { FileFacts } from "../api/panelTypes";
import { Store } from "../state/store";
import { loadLanguage } from "../text/highlight";
import { baseName, shownPath } from "../ui/format";
import { attempt } from "../ui/toasts";
import { changeBetween, editorSetup } from "./editor";
import { setTab, storedEdit, storeEdit, tabsOf } from "./tabs";

export interface DiskFile extends FileFacts {
  text: string;
  doc: Text;
}

interface FileState {
  disk?: DiskFile;
  failure?: Failure;
  /** Unset unless there is text to edit. */
  editor?: EditorView;
  isDirty?: boolean;
  /** Whether the disk has changed under edits that are not saved. */
  isStale?: boolean;
}

export class OpenFile {
  readonly state = new Store<FileState>({});
  readonly project: string;
  readonly path: string;
  readonly #canChange: boolean;
  /** What the editor's text began from. Its `doc` is unknown for an edit that an earlier page left. */
  #base: { version: string; doc?: Text; hasCrlf?: boolean } = { version: "" };
  #encoding = "";
  #last: Promise<unknown> = Promise.resolve();

  constructor(project: string, path: string, canChange: boolean) {
    this.project = project;
    this.path = path;
    this.#canChange = canChange;
  }

  /** A read that overtook a save would bring the old text back. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#last.then(work);
    this.#last = done.catch(() => undefined);
    return done;
  }

  #publish(changes: FileState = {}): void {
    const next = { ...this.state.get(), ...changes };
    const { editor, disk } = next;
    if (editor && disk?.kind === "text" && editor.state.doc.eq(disk.doc)) this.#base = disk;
    const isDirty = editor !== undefined && !this.#base.doc?.eq(editor.state.doc);
    this.state.set({ ...next, isDirty, isStale: isDirty && disk?.version !== this.#base.version });
  }

  #store(): void {
    const { editor, isDirty } = this.state.get();
    const edit =
      editor && isDirty
        ? {
            text: editor.state.doc.toString(),
            version: this.#base.version,
            hasCrlf: this.#base.hasCrlf,
            encoding: this.#encoding,
          }
        : undefined;
    setTab(this.project, { path: this.path, isDirty });
    attempt(storeEdit(this.project, this.path, edit));
  }

  #makeEditor(text: string): EditorView {
    const onUpdate = EditorView.updateListener.of(({ docChanged }) => {
      if (!docChanged) return;
      const { isDirty: wasDirty } = this.state.get();
      this.#publish();
      if (wasDirty || this.state.get().isDirty) this.#store();
    });
    const editor = new EditorView({
      doc: text,
      extensions: [editorSetup(text, `Text of ${shownPath(this.path)}`, this.#canChange), onUpdate],
    });
    attempt(
      loadLanguage(baseName(this.path)).then(
        (language) =>
          language && editor.dispatch({ effects: StateEffect.appendConfig.of(language) }),
      ),
    );
    return editor;
  }

  async #read(): Promise<void> {
    const { project, path } = this;
    // Another page may have left an edit at any time.
    const stored = await storedEdit(project, path);
    const left = this.state.get().isDirty ? undefined : stored;
    if (left) this.#encoding = left.encoding;
    let text = "";
    const onBytes = (bytes: Uint8Array): void => {
      text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
    };
    const facts = await ask(
      "files.read",
      {
        project,
        path,
        version: left ? undefined : this.state.get().disk?.version,
        encoding: this.#encoding,
      },
      { onBytes },
    );
    if (facts.kind === "unchanged") {
      this.#publish({ failure: undefined });
      // Edits that held a newer version back may have been undone.
      if (!this.state.get().isDirty) this.takeDisk();
      return;
    }
    const disk = { ...facts, text, doc: Text.of(text.split("\n")) };
    const { editor, isDirty } = this.state.get();
    if (left && !isDirty) {
      editor?.destroy();
      this.#base = left.version === disk.version ? disk : left;
      this.#publish({ disk, failure: undefined, editor: this.#makeEditor(left.text) });
    } else if (isDirty) {
      this.#publish({ disk, failure: undefined });
    } else {
      this.#base = disk;
      this.state.set({
        disk,
        editor: disk.kind === "text" ? (editor ?? this.#makeEditor(text)) : undefined,
      });
      this.takeDisk();
    }
    if (this.state.get().isDirty !== (isDirty || left !== undefined)) this.#store();
  }

  refresh(): Promise<void> {
    return this.#inTurn(() => this.#read()).catch((thrown: unknown) =>
      this.#publish({ failure: asFailure(thrown) }),
    );
  }

  reopenAs(encoding: string): Promise<void> {
    this.#encoding = encoding;
    this.state.set({});
    return this.refresh();
  }

  /** The editor's own undo brings the replaced text back. */
  takeDisk(): void {
    const { editor, disk } = this.state.get();
    if (editor && disk?.kind === "text" && !editor.state.doc.eq(disk.doc))
      editor.dispatch({
        changes: changeBetween(editor.state.doc.toString(), disk.text),
        annotations: isolateHistory.of("full"),
      });
    this.#publish();
  }

  /**
   * Gives false, and writes nothing, if the disk has another version than the text began from. With
   * `over`, it replaces that version, which the user has seen.
   */
  save(over?: DiskFile): Promise<boolean> {
    return this.#inTurn(async () => {
      const { editor, isDirty } = this.state.get();
      if (!editor || !isDirty) return true;
      const { doc } = editor.state;
      const params = {
        project: this.project,
        path: this.path,
        version: (over ?? this.#base).version,
        encoding: this.#encoding,
        keepsOld: over?.kind === "text",
        hadCrlf: this.#base.hasCrlf,
      };
      try {
        const { version } = await act("files.save", params, { bytes: doc.toString() });
        this.#base = { ...this.#base, version, doc };
        this.#publish({
          disk: { ...this.state.get().disk, kind: "text", version, doc, text: doc.toString() },
        });
        this.#store();
        return true;
      } catch (thrown) {
        if (asFailure(thrown).code !== "state_lost") throw thrown;
        await this.#read();
        return !this.state.get().isDirty;
      }
    });
  }
}

const openFiles = new Map<string, OpenFile>();

/** The editor, with its own undo, lasts until its tab is closed. */
export function openFile(project: string, path: string, canChange: boolean): OpenFile {
  const key = `${project}/${path}`;
  const known = openFiles.get(key);
  if (known) return known;
  const file = new OpenFile(project, path, canChange);
  openFiles.set(key, file);
  const unsubscribe = tabsOf(project).subscribe(() => {
    if (
      tabsOf(project)
        .get()
        .some((tab) => tab.path === path)
    )
      return;
    unsubscribe();
    file.state.get().editor?.destroy();
    openFiles.delete(key);
  });
  return file;
}
