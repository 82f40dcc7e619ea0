import {
  ChevronDown,
  ChevronRight,
  Copy,
  Download,
  File,
  FilePlus,
  FileSymlink,
  FolderPlus,
  Pencil,
  Trash2,
  Upload,
} from "lucide-react";
import {
  createContext,
  useContext,
  useMemo,
  useState,
  type DragEvent,
  type JSX,
  type KeyboardEvent,
} from "react";

import type { FolderEntry, GitStatus } from "../api/panelTypes";
import { useMe, useQuery } from "../api/query";
import { useRoute } from "../state/route";
import { preference, useStore } from "../state/store";
import { ChangeMark } from "../text/Diff";
import { Button } from "../ui/Button";
import { baseName, counted, shownPath } from "../ui/format";
import { Menu, type MenuItem } from "../ui/Menu";
import { Loaded } from "../ui/Notice";
import { attempt } from "../ui/toasts";
import {
  askToMove,
  chooseUploads,
  createIn,
  download,
  duplicate,
  inFolder,
  move,
  remove,
  upload,
} from "./actions";
import { showFile } from "./tabs";

const pathType = "application/x-troupe-path";
const byName = new Intl.Collator(undefined, { numeric: true });
/** The absolute paths of the folders that were opened last. */
const expanded = preference<readonly string[]>("open folders", []);
const Tree = createContext({ project: "", marks: new Map<string, string>() });

export function folderItems(project: string, folder: string): MenuItem[] {
  return [
    { label: "New file", icon: FilePlus, run: () => createIn(project, folder, false) },
    { label: "New folder", icon: FolderPlus, run: () => createIn(project, folder, true) },
    { label: "Upload", icon: Upload, run: () => chooseUploads(project, folder) },
  ];
}

function dropInto(project: string, folder: string, event: DragEvent): void {
  event.preventDefault();
  event.stopPropagation();
  const moved = event.dataTransfer.getData(pathType);
  const path = decodeURIComponent(moved);
  attempt(
    moved
      ? move(project, path, inFolder(folder, baseName(path)))
      : upload(project, folder, [...event.dataTransfer.files]),
  );
}

function Row({
  folder,
  entry: { name, isFolder, isLink, isIgnored },
}: {
  folder: string;
  entry: FolderEntry;
}): JSX.Element {
  const { project, marks } = useContext(Tree);
  const { canChange } = useMe();
  const path = inFolder(folder, name);
  const key = `${project}/${path}`;
  const others = useStore(expanded);
  const isOpen = isFolder && others.includes(key);
  // Only the rows that have been pointed at get a menu.
  const [hasMenu, setHasMenu] = useState(false);
  const Icon = isFolder ? (isOpen ? ChevronDown : ChevronRight) : isLink ? FileSymlink : File;
  const mark = marks.get(path);
  const toggle = (): void =>
    expanded.set(isOpen ? others.filter((each) => each !== key) : [...others.slice(-99), key]);
  return (
    <li onDrop={isFolder && canChange ? (event) => dropInto(project, path, event) : undefined}>
      <div
        className="tree-row"
        onPointerEnter={() => setHasMenu(true)}
        onFocus={() => setHasMenu(true)}
      >
        <button
          type="button"
          className={isIgnored ? "list-row muted" : "list-row"}
          aria-expanded={isFolder ? isOpen : undefined}
          aria-current={useRoute().file === path ? "true" : undefined}
          draggable={canChange}
          onDragStart={(event) => event.dataTransfer.setData(pathType, encodeURIComponent(path))}
          onClick={() => (isFolder ? toggle() : showFile(path))}
        >
          <Icon aria-hidden />
          <span className="ellipsis grow">{shownPath(name)}</span>
          {mark && <ChangeMark change={mark} />}
        </button>
        {hasMenu && canChange && (
          <Menu
            label={`Actions for ${shownPath(name)}`}
            items={[
              ...(isFolder
                ? folderItems(project, path)
                : [
                    {
                      label: "Download",
                      icon: Download,
                      run: () => attempt(download(project, path)),
                    },
                  ]),
              { label: "Rename or move", icon: Pencil, run: () => askToMove(project, path) },
              { label: "Duplicate", icon: Copy, run: () => duplicate(project, path) },
              {
                label: "Delete",
                icon: Trash2,
                isDangerous: true,
                run: () => remove(project, path),
              },
            ]}
          />
        )}
      </div>
      {isOpen && <Folder path={path} />}
    </li>
  );
}

function Folder({ path }: { path: string }): JSX.Element {
  const { project } = useContext(Tree);
  const [most, setMost] = useState(200);
  const list = useQuery("files.list", { project, path }, ["files"], { everyMs: 10_000 });
  return (
    <Loaded query={list}>
      {({ entries, count }) => (
        <ul>
          {entries
            .toSorted(
              (a, b) => Number(b.isFolder) - Number(a.isFolder) || byName.compare(a.name, b.name),
            )
            .slice(0, most)
            .map((entry) => (
              <Row key={entry.name} folder={path} entry={entry} />
            ))}
          {count === 0 && <li className="muted list-note">This folder is empty.</li>}
          {most < entries.length ? (
            <li>
              <Button tone="quiet" onClick={() => setMost(most * 5)}>
                Show more of {count.toLocaleString("en")}
              </Button>
            </li>
          ) : (
            count > entries.length && (
              <li className="muted list-note">
                Use "Open a file" for the other{" "}
                {counted(count - entries.length, "entry", "entries")}.
              </li>
            )
          )}
        </ul>
      )}
    </Loaded>
  );
}

function moveInTree(event: KeyboardEvent<HTMLElement>): void {
  const rows = [...event.currentTarget.querySelectorAll<HTMLElement>(".list-row")];
  const at = rows.findIndex((row) => row === event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const toggles = { ArrowRight: "false", ArrowLeft: "true" }[event.key];
  if (at < 0 || (!step && !toggles)) return;
  event.preventDefault();
  if (step) rows[at + step]?.focus();
  else if (rows[at]?.ariaExpanded === toggles) rows[at]?.click();
}

/** Git's mark for each changed file, and for the folders above it. */
function marksOf(git: GitStatus | undefined): Map<string, string> {
  const marks = new Map<string, string>();
  for (const { path, staged, unstaged } of git?.files ?? []) {
    if (!git || !path.startsWith(git.prefix)) continue;
    const names = path.slice(git.prefix.length).split("/");
    marks.set(names.join("/"), unstaged || staged);
    while (names.pop() !== undefined) marks.set(names.join("/"), "modified");
  }
  return marks;
}

export function FileTree({
  project,
  git,
}: {
  project: string;
  git: GitStatus | undefined;
}): JSX.Element {
  const { canChange } = useMe();
  const tree = useMemo(() => ({ project, marks: marksOf(git) }), [project, git]);
  return (
    <div
      className="file-tree"
      role="group"
      aria-label="Folders and files"
      onKeyDown={moveInTree}
      onDragOver={(event) => canChange && event.preventDefault()}
      onDrop={(event) => dropInto(project, "", event)}
    >
      <Tree value={tree}>
        <Folder path="" />
      </Tree>
    </div>
  );
}
