import type { JSX, ReactNode } from "react";

import { Dialog } from "./Dialog";
import { useSuggestions, type Suggestion } from "./Listbox";

interface Props {
  title: string;
  /** What one item is, such as "File". */
  label: string;
  placeholder: string;
  query: string;
  onQuery: (typed: string) => void;
  items: readonly Suggestion[];
  /** Shown above the items. */
  notice?: ReactNode;
  /** Shown if there are no items. */
  emptyText?: string;
}

/** A dialog in which typing narrows a list, and Enter picks from it. */
export function PaletteDialog(props: Props): JSX.Element {
  const { label, query, emptyText } = props;
  const { onKeyDown, controls, list } = useSuggestions("palette", `${label}s`, query, props.items);
  return (
    <Dialog title={props.title} kind="palette">
      <input
        role="combobox"
        aria-expanded={list !== null}
        aria-label={label}
        placeholder={props.placeholder}
        autoComplete="off"
        spellCheck={false}
        value={query}
        onChange={({ target }) => props.onQuery(target.value)}
        onKeyDown={onKeyDown}
        {...controls}
      />
      {props.notice}
      {list ?? (emptyText && <p className="muted list-note">{emptyText}</p>)}
    </Dialog>
  );
}
