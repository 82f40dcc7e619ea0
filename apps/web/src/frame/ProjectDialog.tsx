import { useState, type JSX } from "react";

import { act } from "../api/connection";
import { useQuery } from "../api/query";
import { newChat } from "../chat/actions";
import { Field, FormDialog } from "../ui/Dialog";

export function ProjectDialog(): JSX.Element {
  const [path, setPath] = useState("~/");
  const folders = useQuery("project.folders", { path }, [], { keepsLast: true }).data ?? [];
  return (
    <FormDialog
      title="Open a project"
      verb="Open"
      submit={async () => newChat((await act("project.add", { path })).path)}
    >
      <Field
        label="Folder"
        hint={
          <>
            On the machine that runs Troupe. To give a project your shell's variables too, run{" "}
            <code>troupe web</code> in it.
          </>
        }
      >
        <input
          required
          autoComplete="off"
          spellCheck={false}
          value={path}
          onChange={({ target }) => setPath(target.value)}
        />
      </Field>
      <ul className="folder-choices" aria-label="Folders">
        {folders.map((folder) => (
          <li key={folder}>
            <button type="button" className="list-row" onClick={() => setPath(`${folder}/`)}>
              {folder}
            </button>
          </li>
        ))}
      </ul>
    </FormDialog>
  );
}
