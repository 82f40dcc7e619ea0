import { Archive, GitBranchPlus, MessageSquarePlus } from "lucide-react";
import type { JSX } from "react";

import { act } from "../api/connection";
import type { GitRef } from "../api/panelTypes";
import { useMe, useQuery } from "../api/query";
import { startChatInWorktree } from "../chat/actions";
import { withUndo } from "../files/undo";
import { navigate } from "../state/route";
import { Button } from "../ui/Button";
import { askForText, confirmAction } from "../ui/Dialog";
import { baseName } from "../ui/format";
import { Menu, type MenuItem } from "../ui/Menu";
import { Loaded } from "../ui/Notice";
import { Badge } from "../ui/Panel";
import { toast } from "../ui/toasts";
import { Group, type GitViewProps } from "./Changes";

function RefRow({
  name,
  note,
  isCurrent,
  items,
}: {
  name: string;
  note: string;
  isCurrent?: boolean;
  items: MenuItem[];
}): JSX.Element {
  const { canChange } = useMe();
  return (
    <li className="card-row">
      <span className="grow two-lines">
        <span className="ellipsis">{name}</span>
        <small className="ellipsis">{note}</small>
      </span>
      {isCurrent ? (
        <Badge tone="accent">Current</Badge>
      ) : (
        canChange && <Menu label={`Actions for ${name}`} items={items} />
      )}
    </li>
  );
}

export function Branches({ project, status, action: { run } }: GitViewProps): JSX.Element {
  const me = useMe();
  const item = (label: string, work: () => Promise<unknown>): MenuItem => ({
    label,
    run: () => run(work),
  });
  const offerUndo = (text: string, undo: () => Promise<unknown>): void =>
    toast({ text, action: { label: "Undo", run: () => run(undo) } });
  const merge = (name: string): MenuItem =>
    item(`Merge into ${status.branch || "HEAD"}`, () =>
      act("git.merge", { project, name }).finally(() => navigate({ git: "" })),
    );
  const rows = (
    refs: GitRef[],
    prefix: string,
    itemsFor: (name: string, ref: GitRef) => MenuItem[],
  ): JSX.Element[] =>
    refs
      .filter(({ name }) => name.startsWith(prefix) && !name.endsWith("/HEAD"))
      .map((ref) => {
        const name = ref.name.slice(prefix.length);
        return (
          <RefRow
            key={name}
            name={name}
            note={`${ref.track} ${ref.subject}`}
            isCurrent={ref.name === `refs/heads/${status.branch}`}
            items={itemsFor(name, ref)}
          />
        );
      });
  const removeWorktree = (path: string): void =>
    confirmAction(
      `Remove ${baseName(path)}?`,
      "Remove",
      "Its branch stays, and its ignored files go to the trash. Git refuses while it has changes.",
      async () => {
        await withUndo(
          project,
          "Its ignored files are in the trash.",
          act("git.removeWorktree", { project, path }),
        );
      },
    );
  return (
    <>
      {me.canChange && (
        <div className="row wrap">
          <Button
            icon={GitBranchPlus}
            onClick={() =>
              askForText("New branch", "Create", "Name", "", (name) =>
                act("git.createBranch", { project, name }),
              )
            }
          >
            New branch
          </Button>
          <Button
            icon={Archive}
            disabled={status.count === 0}
            onClick={() => run(() => act("git.stash", { project }))}
          >
            Stash changes
          </Button>
          {!me.project && (
            <Button icon={MessageSquarePlus} onClick={() => startChatInWorktree(project)}>
              New worktree
            </Button>
          )}
        </div>
      )}
      <Loaded query={useQuery("git.refs", { project }, ["files"], { everyMs: 5000 })}>
        {({ refs, stashes, worktrees }) => (
          <>
            <Group title="Branches">
              {rows(refs, "refs/heads/", (name) => [
                item("Switch to it", () => act("git.switch", { project, name })),
                merge(name),
                item("Delete", () => act("git.deleteBranch", { project, name })),
              ])}
            </Group>
            <Group title="Stashes">
              {stashes.map(({ id: name, subject: message }) => (
                <RefRow
                  key={name}
                  name={message}
                  note={name.slice(0, 8)}
                  items={[
                    item("Bring it back", () => act("git.popStash", { project, name })),
                    item("Drop", async () => {
                      await act("git.dropStash", { project, name });
                      offerUndo(`Dropped the stash ${name.slice(0, 8)}.`, () =>
                        act("git.storeStash", { project, name, message }),
                      );
                    }),
                  ]}
                />
              ))}
            </Group>
            <Group title="Worktrees">
              {worktrees.map((path) => (
                <RefRow
                  key={path}
                  name={baseName(path)}
                  note={path}
                  isCurrent={path === project}
                  items={[
                    item("Open", async () =>
                      navigate({ project: (await act("project.add", { path })).path }),
                    ),
                    { label: "Remove", isDangerous: true, run: () => removeWorktree(path) },
                  ]}
                />
              ))}
            </Group>
            <Group title="Remote branches">
              {rows(refs, "refs/remotes/", (name) => [
                item("Switch to it", () =>
                  act("git.switch", { project, name: name.slice(name.indexOf("/") + 1) }),
                ),
                merge(name),
              ])}
            </Group>
            <Group title="Tags">
              {rows(refs, "refs/tags/", (name, { id: target }) => [
                item("Push", () => act("git.push", { project, name })),
                item("Delete", async () => {
                  await act("git.deleteTag", { project, name });
                  offerUndo(`Deleted the tag ${name}.`, () =>
                    act("git.createTag", { project, name, target }),
                  );
                }),
              ])}
            </Group>
          </>
        )}
      </Loaded>
    </>
  );
}
