import {
  AppWindow,
  ArrowLeft,
  ArrowRight,
  MonitorSmartphone,
  MousePointerClick,
  Plus,
  RotateCw,
  SquareChevronRight,
  X,
} from "lucide-react";
import { useState, type JSX } from "react";

import { act } from "../api/connection";
import { listOf, textOf } from "../api/json";
import type { PreviewTab, Viewport } from "../api/panelTypes";
import { useMe, useQuery } from "../api/query";
import type { PanelProps } from "../frame/panels";
import { Code } from "../text/Code";
import { Button, IconButton } from "../ui/Button";
import { useAction } from "../ui/Dialog";
import { Menu } from "../ui/Menu";
import { Empty, FailureNotice, Loaded, Loading, Notice, Spinner } from "../ui/Notice";
import { PanelHead } from "../ui/Panel";
import { attempt } from "../ui/toasts";
import { Console } from "./Console";
import "./preview.css";
import { Screen } from "./Screen";

const devices: Record<string, Viewport> = {
  Desktop: { width: 1920, height: 1080, isMobile: false },
  Laptop: { width: 1280, height: 800, isMobile: false },
  Tablet: { width: 820, height: 1050, isMobile: true },
  Phone: { width: 394, height: 740, isMobile: true },
};

function PageDialog({
  project,
  tab: { id: tab, dialog },
}: {
  project: string;
  tab: PreviewTab;
}): JSX.Element {
  const { canChange } = useMe();
  const options = listOf(dialog?.options).map(textOf);
  const [text, setText] = useState(dialog?.text ?? options[0] ?? "");
  const answer = (accepts: boolean): void =>
    attempt(act("preview.answer", { project, tab, accepts, text }));
  return (
    <div className="banner" role="alert">
      <Notice tone="warning">
        {dialog?.type === "select"
          ? "The page has opened a list."
          : dialog?.type === "beforeunload"
            ? "Leave this page?"
            : `The page says: ${dialog?.message ?? ""}`}
        {canChange && (
          <div className="row wrap">
            {dialog?.type === "prompt" && (
              <input
                aria-label="Answer"
                value={text}
                onChange={({ target }) => setText(target.value)}
              />
            )}
            {dialog?.type === "select" && (
              <select
                aria-label="Option"
                value={text}
                onChange={({ target }) => setText(target.value)}
              >
                {options.map((label, index) => (
                  <option key={index} value={label}>
                    {label}
                  </option>
                ))}
              </select>
            )}
            <Button tone="primary" onClick={() => answer(true)}>
              OK
            </Button>
            {dialog?.type !== "alert" && <Button onClick={() => answer(false)}>Cancel</Button>}
          </div>
        )}
      </Notice>
    </div>
  );
}

function AddressField({ url, go }: { url: string; go: (url: string) => void }): JSX.Element {
  const [typed, setTyped] = useState<string>();
  return (
    <input
      className="grow"
      aria-label="Address"
      placeholder="localhost:3000"
      inputMode="url"
      autoCapitalize="off"
      spellCheck={false}
      value={typed ?? (url === "about:blank" ? "" : url)}
      onChange={({ target }) => setTyped(target.value)}
      onBlur={() => setTyped(undefined)}
      onKeyDown={({ key, currentTarget: field }) => {
        if (key !== "Enter" || !field.value) return;
        go(field.value);
        field.blur();
      }}
    />
  );
}

export default function PreviewPanel({ project: { path: project } }: PanelProps): JSX.Element {
  const { canChange } = useMe();
  const query = useQuery("preview.tabs", { project }, ["preview"]);
  const tabs = query.data?.tabs ?? [];
  // A member's choice is everybody's, and the agent's. A viewer's is their own.
  const [watched, setWatched] = useState("");
  const tab =
    tabs.find(({ id }) => id === watched) ??
    tabs.find(({ id }) => id === query.data?.current) ??
    tabs.at(-1);
  const isBlank = !tab || tab.url === "" || tab.url === "about:blank";
  const ports =
    useQuery("terminal.ports", canChange && isBlank ? { project } : undefined, [], {
      everyMs: 1000,
    }).data ?? [];
  const [isPicking, setPicking] = useState(false);
  const [showsConsole, setShowsConsole] = useState(false);
  const { isBusy, failure, run } = useAction();
  const target = { project, tab: tab?.id ?? "" };
  const go = (url: string): void =>
    run(async () =>
      act("preview.navigate", {
        project,
        url,
        tab: tab?.id ?? (await act("preview.open", { project })).id,
      }),
    );
  const step = (where: "back" | "forward" | "reload"): void =>
    run(() => act("preview.go", { ...target, where }));
  const resize = (size: Viewport): void => run(() => act("preview.resize", { ...target, ...size }));
  return (
    <>
      <PanelHead title="Preview">
        {canChange && tab && (
          <>
            <IconButton
              icon={MousePointerClick}
              label="Pick an element for the chat"
              aria-pressed={isPicking}
              onClick={() => setPicking(!isPicking)}
            />
            <Menu
              label="Device size"
              icon={MonitorSmartphone}
              items={[
                ...Object.entries(devices).map(([label, size]) => ({
                  label,
                  hint: `${size.width} × ${size.height}`,
                  isChosen: size.width === tab.width && size.height === tab.height,
                  run: () => resize(size),
                })),
                {
                  label: "Rotate",
                  run: () =>
                    resize({ width: tab.height, height: tab.width, isMobile: tab.isMobile }),
                },
              ]}
            />
            <IconButton
              icon={SquareChevronRight}
              label="Console"
              aria-pressed={showsConsole}
              onClick={() => setShowsConsole(!showsConsole)}
            />
            <IconButton
              icon={Plus}
              label="New tab"
              onClick={() => run(() => act("preview.open", { project }))}
            />
          </>
        )}
      </PanelHead>
      <Loaded query={query}>
        {({ hasChromium, failure: crash }) =>
          !hasChromium && !tab ? (
            <Empty icon={AppWindow} title="The preview needs Chromium">
              <p>Install it, or Google Chrome, on the machine that runs Troupe. On Debian:</p>
              <Code code="sudo apt install chromium" language="shell" isWhole />
              <Button onClick={query.reload}>Look again</Button>
            </Empty>
          ) : (
            <>
              {tab && (
                <ul className="tab-strip" aria-label="Tabs">
                  {tabs.map(({ id, title, isLoading }) => (
                    <li key={id}>
                      <button
                        type="button"
                        aria-current={id === tab.id ? "true" : undefined}
                        onClick={() =>
                          canChange
                            ? attempt(act("preview.choose", { project, tab: id }))
                            : setWatched(id)
                        }
                      >
                        {title || "New tab"}
                      </button>
                      {isLoading && <Spinner label="Loading" />}
                      {canChange && (
                        <IconButton
                          icon={X}
                          label={`Close ${title}`}
                          onClick={() => attempt(act("preview.close", { project, tab: id }))}
                        />
                      )}
                    </li>
                  ))}
                </ul>
              )}
              {canChange && (
                <div className="toolbar">
                  <IconButton
                    icon={ArrowLeft}
                    label="Back"
                    disabled={!tab}
                    onClick={() => step("back")}
                  />
                  <IconButton
                    icon={ArrowRight}
                    label="Forward"
                    disabled={!tab}
                    onClick={() => step("forward")}
                  />
                  <IconButton
                    icon={RotateCw}
                    label="Reload"
                    disabled={!tab}
                    onClick={() => step("reload")}
                  />
                  <AddressField url={tab?.url ?? ""} go={go} />
                </div>
              )}
              <FailureNotice failure={failure} />
              {crash && !failure && (
                <div className="banner">
                  <Notice tone="error">{crash}</Notice>
                </div>
              )}
              {tab?.dialog && (
                <PageDialog key={JSON.stringify(tab.dialog)} project={project} tab={tab} />
              )}
              {tab && !isBlank ? (
                <Screen
                  key={tab.id}
                  project={project}
                  tab={tab}
                  onPicked={isPicking ? () => setPicking(false) : undefined}
                />
              ) : (
                <Empty icon={AppWindow} title="No page is open">
                  <p>
                    {canChange
                      ? "Type an address, or start a server in a terminal. The agent can use these tabs too."
                      : "You can watch here once a member or the agent opens a page."}
                  </p>
                  <div className="row wrap">
                    {ports.map(({ port, program }) => (
                      <Button key={port} onClick={() => go(`localhost:${port}`)}>
                        localhost:{port} <small>{program}</small>
                      </Button>
                    ))}
                  </div>
                  {isBusy && <Loading>Opening…</Loading>}
                </Empty>
              )}
              {tab && showsConsole && <Console {...target} />}
            </>
          )
        }
      </Loaded>
    </>
  );
}
