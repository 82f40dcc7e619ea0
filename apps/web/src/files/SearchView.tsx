import { CaseSensitive, Regex, WholeWord, type LucideIcon } from "lucide-react";
import { useState, type JSX } from "react";

import { act } from "../api/connection";
import type { FoundFile, Search } from "../api/panelTypes";
import { useMe, useQuery } from "../api/query";
import { Button, IconButton } from "../ui/Button";
import { useAction } from "../ui/Dialog";
import { counted, shownPath } from "../ui/format";
import { FailureNotice, Loaded } from "../ui/Notice";
import { showFile } from "./tabs";
import { withUndo } from "./undo";

function Matches({ file: { path, matches } }: { file: FoundFile }): JSX.Element {
  return (
    <li className="found-file">
      <h3 className="ellipsis list-note">{shownPath(path)}</h3>
      {matches.map(({ line, before, text, after }, index) => (
        <button key={index} type="button" className="list-row" onClick={() => showFile(path, line)}>
          <small>{line}</small>
          <code className="ellipsis">
            {before.trimStart()}
            <mark>{text}</mark>
            {after}
          </code>
        </button>
      ))}
    </li>
  );
}

export function SearchView({ project }: { project: string }): JSX.Element {
  const { canChange } = useMe();
  const [search, setSearch] = useState<Search>({
    query: "",
    within: "",
    isRegex: false,
    matchesCase: false,
    isWholeWord: false,
  });
  const [replacement, setReplacement] = useState("");
  const found = useQuery("files.search", search.query ? { project, ...search } : undefined, [], {
    afterMs: 200,
  });
  const { isBusy, failure, run } = useAction();
  const toggle = (
    key: "isRegex" | "matchesCase" | "isWholeWord",
    icon: LucideIcon,
    label: string,
  ): JSX.Element => (
    <IconButton
      icon={icon}
      label={label}
      aria-pressed={search[key]}
      onClick={() => setSearch({ ...search, [key]: !search[key] })}
    />
  );
  const replace = (): void => {
    const files = found.data?.files.map(({ path, version }) => ({ path, version })) ?? [];
    run(() =>
      withUndo(
        project,
        `Replaced in ${counted(files.length, "file")}.`,
        act("files.replace", { project, ...search, replacement, files }),
      ).finally(found.reload),
    );
  };
  return (
    <div className="file-tree stack file-search">
      <input
        type="search"
        aria-label="Search for"
        placeholder="Search for"
        autoFocus
        value={search.query}
        onChange={({ target }) => setSearch({ ...search, query: target.value })}
        onKeyDown={({ key }) => key === "Enter" && found.reload()}
      />
      <div className="row">
        <input
          className="grow"
          aria-label="In paths that contain"
          placeholder="In paths with"
          value={search.within}
          onChange={({ target }) => setSearch({ ...search, within: target.value })}
        />
        {toggle("matchesCase", CaseSensitive, "Match case")}
        {toggle("isWholeWord", WholeWord, "Whole words")}
        {toggle("isRegex", Regex, "Regular expression")}
      </div>
      {canChange && (
        <div className="row">
          <input
            className="grow"
            aria-label="Replace with"
            placeholder="Replace with"
            value={replacement}
            onChange={({ target }) => setReplacement(target.value)}
          />
          <Button
            disabled={isBusy || !found.data?.files.length || found.data.hasMore}
            onClick={replace}
          >
            Replace all
          </Button>
        </div>
      )}
      <FailureNotice failure={failure} />
      {search.query && (
        <Loaded query={found} loading="Searching…">
          {({ files, hasMore, skippedCount }) => (
            <>
              <small role="status">
                {counted(
                  files.reduce((sum, each) => sum + each.matches.length, 0),
                  "match",
                  "matches",
                )}{" "}
                in {counted(files.length, "file")}.
                {hasMore && " There are more; narrow the search."}
                {skippedCount > 0 &&
                  ` Left out as too large, unreadable or in another encoding: ${counted(skippedCount, "file")}.`}
              </small>
              <ul>
                {files.map((file) => (
                  <Matches key={file.path} file={file} />
                ))}
              </ul>
            </>
          )}
        </Loaded>
      )}
    </div>
  );
}
