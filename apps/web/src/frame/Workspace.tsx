import { Command, FolderOpen, Menu as MenuIcon, PanelLeft } from "lucide-react";
import { useEffect, useState, type JSX } from "react";

import { connection, tell } from "../api/connection";
import type { Overview, Person } from "../api/operations";
import { useMe, useQuery } from "../api/query";
import { isPhone } from "../state/appearance";
import { navigate, panelsOf, route, togglePanel, useRoute } from "../state/route";
import { preference, useStore } from "../state/store";
import { Button, IconButton } from "../ui/Button";
import { openDialog } from "../ui/Dialog";
import { baseName } from "../ui/format";
import { Empty, Loaded, Notice } from "../ui/Notice";
import { Avatar } from "../ui/Panel";
import { useNotifications } from "./notifications";
import { Palette } from "./Palette";
import { PanelRow } from "./PanelRow";
import { panelsFor } from "./panels";
import { ProjectDialog } from "./ProjectDialog";
import { commandKey, useShortcuts } from "./shortcuts";
import { Sidebar } from "./Sidebar";

const showsSidebar = preference("sidebar", true);

function PanelSwitches(): JSX.Element {
  const open = panelsOf(useRoute());
  return (
    <nav className="panel-switches" aria-label="Panels">
      {panelsFor(useMe().canChange).map(({ name, title, icon }, index) => (
        <Button
          key={name}
          icon={icon}
          tone="quiet"
          aria-label={title}
          title={`${title} (Alt ${(index + 1) % 10})`}
          aria-pressed={open.includes(name)}
          onClick={() => togglePanel(name)}
        >
          <span>{title}</span>
        </Button>
      ))}
    </nav>
  );
}

function Frame({
  overview,
  people,
  showMore,
}: {
  overview: Overview;
  people: readonly Person[];
  showMore: () => void;
}): JSX.Element {
  const me = useMe();
  const shown = useRoute();
  const { isOpen } = useStore(connection);
  const isNarrow = useStore(isPhone);
  const [drawerOpenAt, setDrawerOpenAt] = useState<unknown>();
  const isDrawerOpen = isNarrow && drawerOpenAt === shown;
  const hasSidebar = useStore(showsSidebar) && !isNarrow;
  const project = overview.projects.find((each) => each.path === shown.project);
  const first = overview.projects[0]?.path;
  useEffect(() => {
    if (!shown.project && first) navigate({ project: first }, "replace");
  }, [shown.project, first]);
  useEffect(() => {
    if (isOpen && project?.path) tell("people.show", { project: project.path, chat: shown.chat });
  }, [isOpen, project?.path, shown.chat]);
  const openPalette = (): void => {
    openDialog(<Palette overview={overview} />);
  };
  useShortcuts(
    panelsFor(me.canChange).map((panel) => panel.name),
    openPalette,
  );
  const others = people.filter((person) => person.isPresent && person.id !== me.id);
  return (
    <div className="workspace">
      {(hasSidebar || isDrawerOpen) && (
        <Sidebar overview={overview} people={people} showMore={showMore} />
      )}
      {isDrawerOpen && (
        <button
          type="button"
          className="scrim"
          aria-label="Close the list of chats"
          onClick={() => setDrawerOpenAt(undefined)}
        />
      )}
      <main className="main" inert={isDrawerOpen}>
        <div className="top-bar">
          <IconButton
            icon={isNarrow ? MenuIcon : PanelLeft}
            label="Projects and chats"
            aria-expanded={hasSidebar}
            onClick={() => {
              if (isNarrow) setDrawerOpenAt(route.get());
              else showsSidebar.set(!hasSidebar);
            }}
          />
          <h1 className="ellipsis" title={project?.path}>
            {project ? baseName(project.path) : "Troupe"}
          </h1>
          {!isNarrow && project && <PanelSwitches />}
          <div className="top-bar-end">
            {others.length > 0 && (
              <div className="present" role="group" aria-label="Who is here">
                {others.slice(0, 5).map(({ id, name }) => (
                  <Avatar key={id} name={name} />
                ))}
              </div>
            )}
            <IconButton
              icon={Command}
              label={`Command palette (${commandKey} K)`}
              onClick={openPalette}
            />
          </div>
        </div>
        {!isOpen && (
          <div className="banner appears-late" role="status">
            <Notice tone="warning">
              Reconnecting. Prompts that you send are kept until then. If the daemon has stopped,
              run <code>troupe web</code>.
            </Notice>
          </div>
        )}
        {me.canChange && project?.hasLostVariables && (
          <div className="banner">
            <Notice>
              The daemon was restarted with other variables, so this project now has only general
              ones such as <code>PATH</code>. Run <code>troupe web</code> in it to give it your
              shell's again.
            </Notice>
          </div>
        )}
        {project ? (
          <PanelRow project={project} />
        ) : (
          <Empty
            icon={FolderOpen}
            title={shown.project ? "That project is not open here" : "No project is open"}
          >
            <p>
              Choose one from the list
              {me.canChange && (
                <>
                  , or run <code>troupe web</code> in its folder
                </>
              )}
              .
            </p>
            {me.canChange && !me.project && (
              <Button onClick={() => openDialog(<ProjectDialog />)}>Open a project</Button>
            )}
          </Empty>
        )}
        {isNarrow && project && <PanelSwitches />}
      </main>
    </div>
  );
}

export function Workspace(): JSX.Element {
  const [chatsEach, setChatsEach] = useState(40);
  const overview = useQuery("overview", { chatsEach }, ["chats"], {
    keepsLast: true,
    everyMs: 30_000,
  });
  const people = useQuery("people.list", {}, ["people"]).data?.people ?? [];
  useNotifications(overview.data?.chats);
  if (!overview.data)
    return (
      <main className="centered">
        <Loaded query={overview}>{() => null}</Loaded>
      </main>
    );
  return (
    <Frame overview={overview.data} people={people} showMore={() => setChatsEach(chatsEach * 3)} />
  );
}
