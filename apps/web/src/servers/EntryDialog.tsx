// Adds or edits an entry. The form shows its usual fields, and leaves all others as they are.

import { useState, type JSX } from "react";

import { act } from "../api/connection";
import {
  fieldsOf,
  isFields,
  listOf,
  parseJson,
  prettyJson,
  textOf,
  type Fields,
} from "../api/json";
import { Button } from "../ui/Button";
import { Field, FormDialog } from "../ui/Dialog";
import { attempt } from "../ui/toasts";

type Form = Record<"command" | "args" | "env" | "url" | "headers", string>;

function formOf(entry: Fields): Form {
  const pairs = (map: unknown, between: string): string =>
    Object.entries(fieldsOf(map))
      .map(([name, value]) => name + between + String(value))
      .join("\n");
  return {
    command: textOf(entry.command),
    args: listOf(entry.args).map(String).join("\n"),
    env: pairs(entry.env, "="),
    url: textOf(entry.url),
    headers: pairs(entry.headers, ": "),
  };
}

function linesOf(text: string): string[] {
  return text.split("\n").filter((line) => line.trim());
}

function pairsIn(text: string, between: string, form: string): Fields {
  return Object.fromEntries(
    linesOf(text).map((line, index) => {
      const at = line.indexOf(between);
      // The line may be a secret that has lost its name, so it is not repeated.
      if (at <= 0) throw new Error(`line ${index + 1} does not have the form ${form}`);
      return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
    }),
  );
}

/** Only a field that was changed is read from the form, which cannot hold every value exactly. */
function entryOf(base: Fields, form: Form): Fields {
  const before = formOf(base);
  const readers: Record<keyof Form, (text: string) => unknown> = {
    command: (text) => text.trim(),
    args: linesOf,
    env: (text) => pairsIn(text, "=", "NAME=VALUE"),
    url: (text) => text.trim(),
    headers: (text) => pairsIn(text, ":", "Name: value"),
  };
  const changed = (Object.keys(readers) as (keyof Form)[]).filter(
    (key) => form[key] !== before[key],
  );
  return {
    ...base,
    ...Object.fromEntries(
      changed.map((key) => [key, form[key].trim() ? readers[key](form[key]) : undefined]),
    ),
  };
}

function readEntry(json: string): Fields {
  const parsed = parseJson(json);
  if (!isFields(parsed)) throw new Error("an entry is a JSON object");
  if ("mcpServers" in parsed)
    throw new Error('paste only one server\'s entry: the object that has "command" or "url"');
  return parsed;
}

export function EntryDialog({
  project,
  existing,
}: {
  project: string;
  existing?: { name: string; file: string; json: string };
}): JSX.Element {
  const [base, setBase] = useState(() => fieldsOf(parseJson(existing?.json ?? "{}")));
  const [form, setForm] = useState(() => formOf(base));
  const [isRemote, setRemote] = useState("url" in base);
  const [json, setJson] = useState<string>();
  const current = (): Fields => {
    if (json !== undefined) return readEntry(json);
    if (existing) return entryOf(base, form);
    return isRemote
      ? { type: "http", ...entryOf(base, { ...form, command: "", args: "", env: "" }) }
      : entryOf(base, { ...form, url: "", headers: "" });
  };
  const switchView = (): void => {
    const entry = current();
    setBase(entry);
    setForm(formOf(entry));
    if (json !== undefined) setRemote("url" in entry);
    setJson(json === undefined ? prettyJson(entry) : undefined);
  };
  const bind = (key: keyof Form): object => ({
    value: form[key],
    className: "mono",
    spellCheck: false,
    autoComplete: "off",
    onChange: ({ target }: { target: { value: string } }) =>
      setForm({ ...form, [key]: target.value }),
  });
  const secretHint = (
    <>
      For a secret, write <code>{"${NAME}"}</code> to take it from a variable.
    </>
  );
  return (
    <FormDialog
      title={existing ? `Edit ${existing.name}` : "Add a server"}
      verb="Save"
      submit={(fields) =>
        act("servers.save", {
          project,
          server: existing?.name ?? fields("name").trim(),
          json: JSON.stringify(current()),
          expected: existing?.json ?? "",
          to: fields("to"),
        })
      }
    >
      {existing ? (
        <p className="muted verbatim">In {existing.file}</p>
      ) : (
        <Field label="Name">
          <input name="name" required autoComplete="off" spellCheck={false} />
        </Field>
      )}
      {!existing && json === undefined && (
        <fieldset className="row wrap">
          <legend className="visually-hidden">Kind of server</legend>
          <label className="choice">
            <input type="radio" name="kind" checked={!isRemote} onChange={() => setRemote(false)} />
            A local program
          </label>
          <label className="choice">
            <input type="radio" name="kind" checked={isRemote} onChange={() => setRemote(true)} />A
            remote server
          </label>
        </fieldset>
      )}
      {json !== undefined ? (
        <Field label="Entry as JSON">
          <textarea
            className="mono"
            rows={12}
            spellCheck={false}
            value={json}
            onChange={({ target }) => setJson(target.value)}
          />
        </Field>
      ) : isRemote ? (
        <>
          <Field label="URL">
            <input required placeholder="https://example.com/mcp" {...bind("url")} />
          </Field>
          <Field label="Headers" hint={<>One "Name: value" on each line. {secretHint}</>}>
            <textarea rows={2} {...bind("headers")} />
          </Field>
        </>
      ) : (
        <>
          <Field label="Command">
            <input required={!existing} placeholder="npx" {...bind("command")} />
          </Field>
          <Field label="Arguments" hint="One on each line, without quotes.">
            <textarea rows={3} {...bind("args")} />
          </Field>
          <Field label="Variables" hint={<>One NAME=VALUE on each line. {secretHint}</>}>
            <textarea rows={2} {...bind("env")} />
          </Field>
        </>
      )}
      {!existing && (
        <Field label="Save it for">
          <select name="to">
            <option value="user">All my projects</option>
            <option value="project">This project, in .troupe/mcp.json</option>
            <option value="shared">This project, in .mcp.json</option>
          </select>
        </Field>
      )}
      <div>
        <Button tone="quiet" onClick={() => attempt(Promise.resolve().then(switchView))}>
          {json === undefined ? "Edit as JSON" : "Use the form"}
        </Button>
      </div>
    </FormDialog>
  );
}
