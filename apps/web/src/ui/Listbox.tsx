// A list of suggestions that a text field controls.

import { useState, type JSX, type KeyboardEvent, type ReactNode } from "react";

export interface Suggestion {
  label: string;
  hint?: string;
  icon?: ReactNode;
  run: () => void;
}

interface Suggesting {
  /** Gives whether it has used the key. */
  onKeyDown: (event: KeyboardEvent) => boolean;
  /** For the text field. */
  controls: { "aria-controls"?: string; "aria-activedescendant"?: string };
  list: ReactNode;
}

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

/** The first suggestion is chosen again whenever `query` changes. */
export function useSuggestions(
  id: string,
  label: string,
  query: string,
  items: readonly Suggestion[],
): Suggesting {
  const [moved, setMoved] = useState({ query, index: 0 });
  const active = moved.query === query ? Math.min(moved.index, items.length - 1) : 0;
  const onKeyDown = (event: KeyboardEvent): boolean => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const picks = (event.key === "Enter" || event.key === "Tab") && !event.shiftKey;
    if (items.length === 0 || event.nativeEvent.isComposing || (!step && !picks)) return false;
    event.preventDefault();
    if (step) setMoved({ query, index: (active + step + items.length) % items.length });
    else items[active]?.run();
    return true;
  };
  const option = (item: Suggestion, index: number): JSX.Element => (
    <li
      key={index}
      id={`${id}-${index}`}
      role="option"
      aria-selected={index === active}
      ref={index === active ? reveal : undefined}
      onPointerDown={(event) => event.preventDefault()}
      onClick={item.run}
    >
      {item.icon}
      <span className="ellipsis">{item.label}</span>
      {item.hint && <small className="ellipsis">{item.hint}</small>}
    </li>
  );
  if (items.length === 0) return { onKeyDown, controls: {}, list: null };
  return {
    onKeyDown,
    controls: { "aria-controls": id, "aria-activedescendant": `${id}-${active}` },
    list: (
      <ul id={id} className="listbox" role="listbox" aria-label={label} tabIndex={-1}>
        {items.map(option)}
      </ul>
    ),
  };
}
