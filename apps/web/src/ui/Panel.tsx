import { X } from "lucide-react";
import { createContext, useContext, type JSX, type ReactNode } from "react";

import { Link, panelsOf, togglePanel, useRoute, type PanelName, type Route } from "../state/route";
import { IconButton } from "./Button";

export const PanelContext = createContext<PanelName>("chat");

export function PanelHead({
  title,
  before,
  children,
}: {
  title: ReactNode;
  before?: ReactNode;
  children?: ReactNode;
}): JSX.Element {
  const name = useContext(PanelContext);
  const hasNeighbours = panelsOf(useRoute()).length > 1;
  return (
    <div className="panel-head">
      {before}
      <h2 className="ellipsis">{title}</h2>
      {children}
      {hasNeighbours && (
        <IconButton icon={X} label={`Close the ${name} panel`} onClick={() => togglePanel(name)} />
      )}
    </div>
  );
}

/** The views of one panel, each of which has an address. */
export function Tabs({
  label,
  tabs,
  current,
  to,
}: {
  label: string;
  tabs: readonly string[];
  current: string;
  to: (tab: string) => Partial<Route>;
}): JSX.Element {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <Link key={tab} to={to(tab)} aria-current={tab === current ? "page" : undefined}>
          {tab.charAt(0).toUpperCase() + tab.slice(1)}
        </Link>
      ))}
    </nav>
  );
}

export function Avatar({ name }: { name: string }): JSX.Element {
  let hue = 0;
  for (const letter of name) hue = (hue * 31 + (letter.codePointAt(0) ?? 0)) % 360;
  return (
    <span
      className="avatar"
      role="img"
      aria-label={name}
      title={name}
      style={{ background: `oklch(0.46 0.11 ${hue})` }}
    >
      {String.fromCodePoint(name.codePointAt(0) ?? 63).toUpperCase()}
    </span>
  );
}

export function Badge({
  tone = "",
  children,
}: {
  tone?: "" | "good" | "warning" | "error" | "accent";
  children: ReactNode;
}): JSX.Element {
  return <span className={`badge ${tone}`}>{children}</span>;
}
