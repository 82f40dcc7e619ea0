// The files that are open in each project, and their edits that are not saved. Both outlast the page.

import { inTable } from "../api/database";
import { navigate, route, withPanel } from "../state/route";
import { preference, type Store } from "../state/store";

export interface FileTab {
  path: string;
  isDirty?: boolean;
}

/** An edited text, and the version of the file that it began from. */
export interface Edit {
  text: string;
  version: string;
  encoding: string;
  hasCrlf?: boolean;
}

const lists = new Map<string, Store<readonly FileTab[]>>();

export function tabsOf(project: string): Store<readonly FileTab[]> {
  const list = lists.get(project) ?? preference<readonly FileTab[]>(`files ${project}`, []);
  lists.set(project, list);
  return list;
}

/** Adds the tab if it is missing. */
export function setTab(project: string, tab: FileTab): void {
  const tabs = tabsOf(project).get();
  const at = tabs.findIndex(({ path }) => path === tab.path);
  if (at < 0) tabsOf(project).set([...tabs, tab]);
  else if (tab.isDirty !== undefined && tab.isDirty !== tabs[at]?.isDirty)
    tabsOf(project).set(tabs.with(at, tab));
}

export function showFile(file: string, line?: number): void {
  navigate({ ...withPanel("files"), file, line: line ? String(line) : "" });
}

export function storedEdit(project: string, path: string): Promise<Edit | undefined> {
  return inTable("edits", "readonly", (store) => store.get([project, path]));
}

export function storeEdit(project: string, path: string, edit: Edit | undefined): Promise<unknown> {
  return inTable("edits", "readwrite", (store) =>
    edit ? store.put(edit, [project, path]) : store.delete([project, path]),
  );
}

export async function closeTab(project: string, path: string): Promise<void> {
  const left = tabsOf(project)
    .get()
    .filter((tab) => tab.path !== path);
  if (route.get().file === path) navigate({ file: left.at(-1)?.path ?? "", line: "" }, "replace");
  tabsOf(project).set(left);
  await storeEdit(project, path, undefined);
}

/** Takes the tabs and edits of a file or folder along to its new place. */
export async function followMove(project: string, from: string, to: string): Promise<void> {
  for (const tab of tabsOf(project).get()) {
    if (tab.path !== from && !tab.path.startsWith(`${from}/`)) continue;
    const path = to + tab.path.slice(from.length);
    // An edit that waits under the new name must not be lost either.
    if (await storedEdit(project, path)) continue;
    await closeTab(project, path);
    await storeEdit(project, path, await storedEdit(project, tab.path));
    setTab(project, { ...tab, path });
    if (route.get().file === tab.path) navigate({ file: path }, "replace");
    await closeTab(project, tab.path);
  }
}
