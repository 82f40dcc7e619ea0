import { useState, type JSX } from "react";

import { useQuery } from "../api/query";
import { closeDialog, Dialog } from "../ui/Dialog";
import { baseName, shownPath } from "../ui/format";
import { useSuggestions } from "../ui/Listbox";
import { FailureNotice } from "../ui/Notice";
import { showFile } from "./tabs";

export function QuickOpen({ project }: { project: string }): JSX.Element {
  const [query, setQuery] = useState("");
  const found = useQuery("files.find", { project, query }, [], { keepsLast: true });
  const items = (found.data ?? []).map((path) => ({
    label: shownPath(baseName(path)),
    hint: shownPath(path.slice(0, -baseName(path).length)),
    run: () => {
      closeDialog();
      showFile(path);
    },
  }));
  const { onKeyDown, controls, list } = useSuggestions("quick-open", "Files", query, items);
  return (
    <Dialog title="Open a file" kind="palette">
      <input
        role="combobox"
        aria-expanded={list !== null}
        aria-label="File"
        placeholder="Type a part of a file's path"
        autoComplete="off"
        spellCheck={false}
        value={query}
        onChange={({ target }) => setQuery(target.value)}
        onKeyDown={onKeyDown}
        {...controls}
      />
      <FailureNotice failure={found.failure} />
      {list ?? (found.data && <p className="muted list-note">No file matches.</p>)}
    </Dialog>
  );
}
