import { useState, type JSX } from "react";

import { useQuery } from "../api/query";
import { closeDialog } from "../ui/Dialog";
import { baseName, shownPath } from "../ui/format";
import { FailureNotice } from "../ui/Notice";
import { PaletteDialog } from "../ui/PaletteDialog";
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
  return (
    <PaletteDialog
      title="Open a file"
      label="File"
      placeholder="Type a part of a file's path"
      query={query}
      onQuery={setQuery}
      items={items}
      notice={<FailureNotice failure={found.failure} />}
      emptyText={found.data && "No file matches."}
    />
  );
}
