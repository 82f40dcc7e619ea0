import { EditorView } from "@codemirror/view";
import { Download, Eye, FileQuestionMark, Save } from "lucide-react";
import { useEffect, useRef, useState, type JSX } from "react";

import { act } from "../api/connection";
import { toBase64 } from "../api/json";
import type { GitStatus } from "../api/panelTypes";
import { coalesce, onChange, useMe } from "../api/query";
import { useRoute } from "../state/route";
import { useStore } from "../state/store";
import { Diff, linesOfEdit } from "../text/Diff";
import { Markdown } from "../text/Markdown";
import { Button, IconButton } from "../ui/Button";
import { closeDialog, FormDialog, openDialog } from "../ui/Dialog";
import { baseName, counted, formatBytes, shownPath } from "../ui/format";
import { Menu } from "../ui/Menu";
import { Empty, FailureNotice, Loading, Notice } from "../ui/Notice";
import { attempt, toast } from "../ui/toasts";
import { bytesOf, download } from "./actions";
import { conflictsIn } from "./editor";
import { openFile, type DiskFile, type OpenFile } from "./openFile";

const imageTypes: Partial<Record<string, string>> = {
  png: "png",
  jpg: "jpeg",
  jpeg: "jpeg",
  gif: "gif",
  webp: "webp",
  avif: "avif",
  ico: "x-icon",
  bmp: "bmp",
  svg: "svg+xml",
};
const encodings = [
  "Windows-1252",
  "Windows-1250",
  "Windows-1251",
  "ISO-8859-1",
  "CP932",
  "GB18030",
  "BIG5",
  "EUC-KR",
  "UTF-16LE",
];

function Picture({
  file: { project, path },
  type,
  version,
}: {
  file: OpenFile;
  type: string;
  version: string;
}): JSX.Element {
  const [source, setSource] = useState<string>();
  useEffect(() => {
    attempt(
      bytesOf(project, path).then((bytes) =>
        setSource(`data:image/${type};base64,${toBase64(bytes)}`),
      ),
    );
  }, [project, path, type, version]);
  return (
    <div className="panel-body">
      {source ? <img className="full-image" src={source} alt={shownPath(path)} /> : <Loading />}
    </div>
  );
}

function CompareDialog({ file }: { file: OpenFile }): JSX.Element {
  // What is overwritten is what was shown, however the disk changes meanwhile.
  const [{ disk, editor }] = useState(file.state.get);
  const all = linesOfEdit(disk?.text ?? "", editor?.state.doc.toString() ?? "");
  const lines = all.filter((_, at) =>
    all.slice(Math.max(0, at - 3), at + 4).some(({ kind }) => kind !== "context"),
  );
  const overwrite = async (): Promise<void> => {
    if (!(await file.save(disk))) openDialog(<CompareDialog file={file} />);
  };
  const canOverwrite = disk?.kind === "text" || disk?.kind === "missing";
  return (
    <FormDialog
      title={`${shownPath(baseName(file.path))} has changed on the disk`}
      verb="Save mine over it"
      isDangerous
      isWide
      isDisabled={!canOverwrite}
      submit={overwrite}
    >
      {disk?.kind === "text" ? (
        <>
          <p>
            Saving yours would make these changes. The version on the disk would go to the trash.
          </p>
          <div className="card">
            <Diff lines={lines} path={file.path} />
          </div>
          <div>
            <Button
              onClick={() => {
                file.takeDisk();
                closeDialog();
              }}
            >
              Use the version on the disk
            </Button>
          </div>
        </>
      ) : (
        <p>
          {canOverwrite
            ? "It has been deleted or moved. Saving makes it again."
            : "It is no longer text that the editor can open. Copy yours to a new file."}
        </p>
      )}
    </FormDialog>
  );
}

async function saveOrCompare(file: OpenFile): Promise<boolean> {
  const isSaved = await file.save();
  if (!isSaved) openDialog(<CompareDialog file={file} />);
  return isSaved;
}

function ConflictBar({
  file,
  editor,
  gitPath,
}: {
  file: OpenFile;
  editor: EditorView;
  gitPath: string;
}): JSX.Element {
  const conflicts = conflictsIn(editor.state.doc);
  const [first] = conflicts;
  useEffect(() => {
    const [next] = conflictsIn(editor.state.doc);
    if (next) editor.dispatch({ effects: EditorView.scrollIntoView(next.from, { y: "center" }) });
  }, [editor, conflicts.length]);
  const keep = (label: string, insert: string): JSX.Element => (
    <Button
      onClick={() =>
        first && editor.dispatch({ changes: { from: first.from, to: first.to, insert } })
      }
    >
      {label}
    </Button>
  );
  const resolve = async (): Promise<void> => {
    if (!(await saveOrCompare(file))) return;
    await act("git.stage", { project: file.project, paths: [gitPath] });
    toast({ text: "Marked as resolved." });
  };
  return (
    <div className="banner">
      <Notice tone="warning">
        {first
          ? `${counted(conflicts.length, "conflict")} left. For the first:`
          : "No conflict is left in this file."}
        <div className="row wrap">
          {first ? (
            <>
              {keep("Keep the upper", first.ours)}
              {keep("Keep the lower", first.theirs)}
              {keep("Keep both", first.ours + first.theirs)}
            </>
          ) : (
            <Button tone="primary" onClick={() => attempt(resolve())}>
              Save and mark as resolved
            </Button>
          )}
        </div>
      </Notice>
    </div>
  );
}

function EditorHost({ editor }: { editor: EditorView }): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  const line = Number(useRoute().line);
  useEffect(() => {
    host.current?.replaceChildren(editor.dom);
    const { doc, selection } = editor.state;
    const anchor =
      line >= 1 ? doc.line(Math.min(Math.floor(line), doc.lines)).from : selection.main.head;
    editor.dispatch({
      selection: { anchor },
      effects: EditorView.scrollIntoView(anchor, { y: "center" }),
    });
  }, [editor, line]);
  return <div ref={host} className="editor" />;
}

function Unreadable({ file, disk }: { file: OpenFile; disk: DiskFile }): JSX.Element {
  const size = formatBytes(disk.size ?? 0);
  const [title, text] =
    disk.kind === "missing"
      ? ["There is no such file", "It has been deleted or moved."]
      : disk.kind === "large"
        ? ["This file is too large to edit", `It has ${size}, and the editor takes 5 MiB.`]
        : disk.kind === "binary"
          ? ["This is a binary file", `It has ${size}.`]
          : [
              "This text is in another encoding",
              "Choose its encoding. It is then saved in that one too.",
            ];
  return (
    <Empty icon={FileQuestionMark} title={title}>
      <p>{text}</p>
      {(disk.kind === "undecodable" || disk.kind === "binary") && (
        <Menu
          label="Encoding"
          value="Open as"
          items={encodings.map((label) => ({ label, run: () => void file.reopenAs(label) }))}
        />
      )}
    </Empty>
  );
}

export default function FileView({
  project,
  path,
  git,
}: {
  project: string;
  path: string;
  git: GitStatus | undefined;
}): JSX.Element {
  const { canChange } = useMe();
  const file = openFile(project, path, canChange);
  const { disk, failure, editor, isDirty, isStale } = useStore(file.state);
  const [isRendered, setRendered] = useState(false);
  useEffect(() => {
    const refresh = coalesce(() => file.refresh(), 120);
    const unsubscribe = onChange(["files"], refresh);
    const timer = setInterval(refresh, 5000);
    refresh();
    return () => {
      unsubscribe();
      clearInterval(timer);
    };
  }, [file]);
  const extension = path.slice(path.lastIndexOf(".") + 1).toLowerCase();
  const imageType = imageTypes[extension];
  const gitPath = (git?.prefix ?? "") + path;
  const isConflicted = git?.files.some(
    (each) => each.path === gitPath && each.unstaged === "conflicted",
  );
  const content = (shown: DiskFile): JSX.Element => {
    if (imageType && shown.kind !== "missing" && (isRendered || !editor))
      return <Picture file={file} type={imageType} version={shown.version} />;
    if (!editor) return <Unreadable file={file} disk={shown} />;
    if (!isRendered) return <EditorHost editor={editor} />;
    return (
      <div className="panel-body" tabIndex={0}>
        <Markdown text={editor.state.doc.toString()} />
      </div>
    );
  };
  return (
    <div
      className="file-view"
      onKeyDown={(event) => {
        if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        attempt(saveOrCompare(file));
      }}
    >
      <div className="toolbar">
        <small className="ellipsis grow">{shownPath(path)}</small>
        {disk?.encoding && (
          <small className="ellipsis">
            {disk.encoding}, {disk.hasCrlf ? "CRLF" : "LF"}
          </small>
        )}
        {editor && ["md", "markdown", "svg"].includes(extension) && (
          <IconButton
            icon={Eye}
            label="Show it rendered"
            aria-pressed={isRendered}
            onClick={() => setRendered(!isRendered)}
          />
        )}
        <IconButton
          icon={Download}
          label="Download"
          onClick={() => attempt(download(project, path))}
        />
        {editor && canChange && (
          <Button icon={Save} disabled={!isDirty} onClick={() => attempt(saveOrCompare(file))}>
            Save
          </Button>
        )}
      </div>
      <FailureNotice failure={failure} />
      {isStale && (
        <div className="banner">
          <Notice
            tone="warning"
            action={
              <Button onClick={() => openDialog(<CompareDialog file={file} />)}>Compare</Button>
            }
          >
            This file has changed on the disk since you began to edit it.
          </Notice>
        </div>
      )}
      {editor && canChange && isConflicted && (
        <ConflictBar file={file} editor={editor} gitPath={gitPath} />
      )}
      {disk ? content(disk) : !failure && <Loading />}
    </div>
  );
}
