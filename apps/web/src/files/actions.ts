import { act, ask } from "../api/connection";
import { askForText } from "../ui/Dialog";
import { baseName, shownPath } from "../ui/format";
import { attempt } from "../ui/toasts";
import { followMove, showFile } from "./tabs";
import { withUndo } from "./undo";

const mostUploadBytes = 32 << 20;

export function inFolder(folder: string, name: string): string {
  return folder ? `${folder}/${name}` : name;
}

export function createIn(project: string, folder: string, isFolder: boolean): void {
  askForText(isFolder ? "New folder" : "New file", "Create", "Name", "", async (name) => {
    const path = inFolder(folder, name);
    await act("files.create", { project, path, isFolder });
    if (!isFolder) showFile(path);
  });
}

export async function move(project: string, path: string, to: string): Promise<void> {
  if (to === path) return;
  await act("files.move", { project, path, to });
  await followMove(project, path, to);
}

export function askToMove(project: string, path: string): void {
  // A text field drops line breaks, which must not rename a file that was left as it is.
  const offered = path.replace(/[\r\n]/g, "");
  askForText("Rename or move", "Move", "Path", offered, (to) =>
    move(project, path, to === offered ? path : to),
  );
}

export function duplicate(project: string, path: string): void {
  askForText(
    "Duplicate",
    "Duplicate",
    "Path",
    path.replace(/((?<=[^/])\.[^./]*)?$/, " copy$1"),
    (to) => act("files.copy", { project, path, to }),
  );
}

export function remove(project: string, path: string): void {
  attempt(
    withUndo(
      project,
      `Deleted ${shownPath(baseName(path))}.`,
      act("files.delete", { project, path }),
    ),
  );
}

export async function upload(
  project: string,
  folder: string,
  files: readonly File[],
): Promise<void> {
  const large = files.find((file) => file.size > mostUploadBytes);
  if (large) throw new Error(`"${large.name}" is larger than 32 MiB, so nothing was uploaded`);
  for (const file of files) {
    const bytes = await file.arrayBuffer().catch(() => {
      throw new Error(`"${file.name}" cannot be read; a folder cannot be uploaded`);
    });
    await act(
      "files.create",
      { project, path: inFolder(folder, file.name) },
      { bytes: new Uint8Array(bytes) },
    );
  }
}

export function chooseUploads(project: string, folder: string): void {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  input.onchange = () => attempt(upload(project, folder, [...(input.files ?? [])]));
  input.click();
}

export async function bytesOf(project: string, path: string): Promise<Uint8Array<ArrayBuffer>> {
  let content = new Uint8Array();
  await ask("files.download", { project, path }, { onBytes: (bytes) => (content = bytes) });
  return content;
}

export async function download(project: string, path: string): Promise<void> {
  const href = URL.createObjectURL(
    new Blob([await bytesOf(project, path)], { type: "application/octet-stream" }),
  );
  Object.assign(document.createElement("a"), { href, download: baseName(path) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
