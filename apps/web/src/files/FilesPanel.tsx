import { ArrowLeft, FileSearch, FileText, Search, Trash2, X } from "lucide-react";
import { lazy, Suspense, useEffect, type JSX } from "react";

import { useMe, useQuery } from "../api/query";
import type { PanelProps } from "../frame/panels";
import { Link, navigate, useRoute } from "../state/route";
import { useStore } from "../state/store";
import { IconButton } from "../ui/Button";
import { confirmAction, openDialog } from "../ui/Dialog";
import { baseName, shownPath } from "../ui/format";
import { Menu } from "../ui/Menu";
import { Empty, Loading } from "../ui/Notice";
import { PanelHead } from "../ui/Panel";
import { attempt } from "../ui/toasts";
import "./files.css";
import { FileTree, folderItems } from "./FileTree";
import { QuickOpen } from "./QuickOpen";
import { SearchView } from "./SearchView";
import { closeTab, setTab, storedEdit, tabsOf, type FileTab } from "./tabs";
import { TrashDialog } from "./undo";

const FileView = lazy(() => import("./FileView"));

async function askToClose(project: string, { path, isDirty }: FileTab): Promise<void> {
  // The edit may be another page's.
  if (isDirty || (await storedEdit(project, path)))
    confirmAction(
      `Close ${shownPath(baseName(path))}?`,
      "Close without saving",
      "Your edits have not been saved.",
      () => closeTab(project, path),
    );
  else await closeTab(project, path);
}

export default function FilesPanel({ project: { path: project } }: PanelProps): JSX.Element {
  const { canChange } = useMe();
  const { file, search } = useRoute();
  const tabs = useStore(tabsOf(project));
  const git = useQuery("git.status", { project }, ["files"], { everyMs: 5000 }).data ?? undefined;
  useEffect(() => {
    if (file) setTab(project, { path: file });
  }, [project, file]);
  return (
    <>
      <PanelHead
        title="Files"
        before={
          file && (
            <IconButton
              icon={ArrowLeft}
              label="Back to the list"
              className="icon-only when-narrow"
              onClick={() => navigate({ file: "", line: "" })}
            />
          )
        }
      >
        <IconButton
          icon={FileSearch}
          label="Open a file"
          onClick={() => openDialog(<QuickOpen project={project} />)}
        />
        <IconButton
          icon={Search}
          label="Search in files"
          aria-pressed={search !== ""}
          onClick={() => navigate(search ? { search: "" } : { search: "1", file: "" })}
        />
        {canChange && (
          <Menu
            label="File actions"
            items={[
              ...folderItems(project, ""),
              {
                label: "Trash",
                icon: Trash2,
                run: () => openDialog(<TrashDialog project={project} />),
              },
            ]}
          />
        )}
      </PanelHead>
      {tabs.length > 0 && (
        <ul className="tab-strip" aria-label="Open files">
          {tabs.map((tab) => (
            <li key={tab.path}>
              <Link
                to={{ file: tab.path, line: "" }}
                title={shownPath(tab.path)}
                aria-current={tab.path === file ? "true" : undefined}
              >
                {tab.isDirty && (
                  <span role="img" aria-label="Not saved">
                    ●{" "}
                  </span>
                )}
                {shownPath(baseName(tab.path))}
              </Link>
              <IconButton
                icon={X}
                label={`Close ${shownPath(baseName(tab.path))}`}
                onClick={() => attempt(askToClose(project, tab))}
              />
            </li>
          ))}
        </ul>
      )}
      <div className={file ? "files has-file" : "files"}>
        {search ? <SearchView project={project} /> : <FileTree project={project} git={git} />}
        {file ? (
          <Suspense fallback={<Loading />}>
            <FileView key={file} project={project} path={file} git={git} />
          </Suspense>
        ) : (
          <Empty icon={FileText} title="No file is open">
            <p>Choose one from the list.</p>
          </Empty>
        )}
      </div>
    </>
  );
}
