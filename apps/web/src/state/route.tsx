// The page's address, which says what it shows.

import type { ComponentProps, JSX } from "react";

import { isPhone } from "./appearance";
import { Store, useStore } from "./store";

export const panelNames = [
  "chat",
  "history",
  "files",
  "git",
  "terminal",
  "preview",
  "servers",
  "tunnel",
  "accounts",
  "people",
] as const;
export type PanelName = (typeof panelNames)[number];

const keys = [
  "project",
  "chat",
  "panels",
  "turn",
  "server",
  "tab",
  "tool",
  "file",
  "line",
  "search",
  "git",
  "terminal",
] as const;
export type Route = Readonly<Record<(typeof keys)[number], string>>;

function readAddress(): Route {
  const query = new URLSearchParams(location.search);
  return Object.fromEntries(keys.map((key) => [key, query.get(key) ?? ""])) as Route;
}

export const route = new Store(readAddress());
addEventListener("popstate", () => route.set(readAddress()));

export function useRoute(): Route {
  return useStore(route);
}

/** Another project keeps only the panels, and another chat drops its turn. */
export function addressOf(changes: Partial<Route>): string {
  const now = route.get();
  const staysInProject = !now.project || (changes.project ?? now.project) === now.project;
  const next: Partial<Route> = {
    ...(staysInProject ? now : { panels: now.panels }),
    ...(changes.chat !== undefined && changes.chat !== now.chat && { turn: "" }),
    ...changes,
  };
  const query = keys.flatMap((key) =>
    next[key] ? [`${key}=${encodeURIComponent(next[key])}`] : [],
  );
  return `/?${query.join("&").replaceAll("%2F", "/").replaceAll("%2C", ",")}`;
}

export function navigate(changes: Partial<Route>, how: "push" | "replace" = "push"): void {
  const address = addressOf(changes);
  if (address === location.pathname + location.search) return;
  history[how === "push" ? "pushState" : "replaceState"](null, "", address);
  route.set(readAddress());
}

export function panelsOf(shown: Route): PanelName[] {
  const named = [...new Set(shown.panels.split(","))].filter((name): name is PanelName =>
    panelNames.includes(name as PanelName),
  );
  if (named.length === 0) return ["chat"];
  return isPhone.get() ? named.slice(-1) : named;
}

/** The panels once that one is open. The oldest beside the first makes room if there is none. */
export function withPanel(name: PanelName): Pick<Route, "panels"> {
  const open = panelsOf(route.get());
  if (open.includes(name)) return { panels: route.get().panels };
  if (isPhone.get()) return { panels: name };
  const room = Math.max(2, Math.floor((innerWidth - 260) / 480));
  const kept = open.length < room ? open : open.toSpliced(open[0] === "chat" ? 1 : 0, 1);
  return { panels: (name === "chat" ? [name, ...kept] : [...kept, name]).join(",") };
}

export function togglePanel(name: PanelName): void {
  const open = panelsOf(route.get());
  if (!open.includes(name)) navigate(withPanel(name));
  else if (open.length > 1) navigate({ panels: open.filter((each) => each !== name).join(",") });
}

/** A link within the workspace, which can also be opened in a new tab. */
export function Link({
  to,
  onClick,
  ...rest
}: { to: Partial<Route> } & ComponentProps<"a">): JSX.Element {
  useRoute();
  return (
    <a
      {...rest}
      href={addressOf(to)}
      onClick={(event) => {
        if (event.metaKey || event.ctrlKey || event.shiftKey) return;
        event.preventDefault();
        navigate(to);
        onClick?.(event);
      }}
    />
  );
}
