import { Play } from "lucide-react";
import { useRef, useState, type JSX } from "react";

import { act } from "../api/connection";
import { fieldsOf, numberOf, parseJson, prettyJson, textOf } from "../api/json";
import type { OfServer } from "../api/operations";
import { useMe, useQuery } from "../api/query";
import type { Tool } from "../api/serverTypes";
import { Link, useRoute } from "../state/route";
import { Code } from "../text/Code";
import { Button } from "../ui/Button";
import { Field, useAction } from "../ui/Dialog";
import { FailureNotice, Loaded, Spinner } from "../ui/Notice";
import { Badge } from "../ui/Panel";
import { ToolResult } from "./Calls";
import { argumentsFrom, fieldsOfSchema, type SchemaField } from "./schemaFields";

function ArgumentField({
  field,
  value,
  change,
}: {
  field: SchemaField;
  value: string;
  change: (value: string) => void;
}): JSX.Element {
  const { name, kind, choices, isRequired, description, usual } = field;
  const shared = {
    value,
    onChange: ({ target }: { target: { value: string } }) => change(target.value),
  };
  const hint = [isRequired && "Required.", kind === "json" && "As JSON.", description]
    .filter(Boolean)
    .join(" ");
  return (
    <Field label={name} hint={hint}>
      {kind === "choice" ? (
        <select {...shared}>
          <option value="">{usual && `Default: ${usual}`}</option>
          {choices.map((choice) => (
            <option key={choice} value={choice}>
              {choice.replace(/^"(.*)"$/, "$1")}
            </option>
          ))}
        </select>
      ) : kind === "integer" || kind === "number" ? (
        <input inputMode="decimal" autoComplete="off" placeholder={usual} {...shared} />
      ) : (
        <textarea
          rows={value.split("\n").length}
          spellCheck={false}
          className={kind === "json" ? "mono" : ""}
          placeholder={usual}
          {...shared}
        />
      )}
    </Field>
  );
}

function ToolForm({ target, tool }: { target: OfServer; tool: Tool }): JSX.Element {
  const { canChange } = useMe();
  const fields = fieldsOfSchema(tool.inputSchema);
  const [values, setValues] = useState(new Map<string, string>());
  const [json, setJson] = useState<string>();
  const [result, setResult] = useState<unknown>();
  const [progress, setProgress] = useState("");
  const stop = useRef<AbortController>(undefined);
  const { isBusy, failure, run } = useAction();
  const call = async (): Promise<void> => {
    setResult(undefined);
    setProgress("");
    stop.current = new AbortController();
    const onReport = (report: unknown): void => {
      const { percent, message } = fieldsOf(report);
      setProgress(`${numberOf(percent) >= 0 ? `${numberOf(percent)}% ` : ""}${textOf(message)}`);
    };
    const params = { ...target, tool: tool.tool, arguments: json ?? argumentsFrom(fields, values) };
    setResult(
      parseJson(await act("servers.call", params, { signal: stop.current.signal, onReport })),
    );
  };
  const toJson = (): void => {
    setJson(
      argumentsFrom(
        fields.filter(({ name, kind }) => values.get(name) && kind === "text"),
        values,
      ),
    );
  };
  return (
    <form
      className="tool-form stack"
      aria-label={`Try ${tool.tool}`}
      onSubmit={(event) => {
        event.preventDefault();
        if (!isBusy) run(call);
      }}
    >
      <p className="verbatim">{tool.description}</p>
      {canChange &&
        (json === undefined ? (
          fields.map((field) => (
            <ArgumentField
              key={field.name}
              field={field}
              value={values.get(field.name) ?? ""}
              change={(value) => setValues(new Map(values).set(field.name, value))}
            />
          ))
        ) : (
          <Field label="Arguments as JSON">
            <textarea
              className="mono"
              rows={5}
              spellCheck={false}
              value={json}
              onChange={({ target: field }) => setJson(field.value)}
            />
          </Field>
        ))}
      {canChange && (
        <div className="row wrap">
          <Button type="submit" tone="primary" icon={isBusy ? undefined : Play} disabled={isBusy}>
            {isBusy && <Spinner />}Call
          </Button>
          {isBusy && (
            <>
              <Button onClick={() => stop.current?.abort()}>Cancel</Button>
              <small role="status">{progress}</small>
            </>
          )}
          {!isBusy && (
            <Button tone="quiet" onClick={json === undefined ? toJson : () => setJson(undefined)}>
              {json === undefined ? "Write JSON" : "Use the form"}
            </Button>
          )}
        </div>
      )}
      <FailureNotice failure={failure} />
      {result !== undefined && (
        <div className="stack" role="status" aria-label="Result">
          <ToolResult result={result} />
        </div>
      )}
      <details>
        <summary className="muted">Input schema</summary>
        <Code code={prettyJson(tool.inputSchema)} language="json" />
      </details>
    </form>
  );
}

export function Tools({ target }: { target: OfServer }): JSX.Element {
  const chosen = useRoute().tool;
  return (
    <Loaded query={useQuery("servers.tools", target, ["servers"])}>
      {({ tools }) =>
        tools.length === 0 ? (
          <p className="muted">Its tools are listed here once it has connected.</p>
        ) : (
          <ul className="card" aria-label="Tools">
            {tools.map((tool) => (
              <li key={tool.tool}>
                <Link
                  className="card-row plain-link"
                  to={{ tool: tool.tool === chosen ? "" : tool.tool }}
                  aria-expanded={tool.tool === chosen}
                >
                  <strong className="mono">{tool.tool}</strong>
                  <small className="ellipsis grow">
                    {tool.tool !== chosen && tool.description}
                  </small>
                  {fieldsOf(tool.annotations).readOnlyHint === true && <Badge>read-only</Badge>}
                </Link>
                {tool.tool === chosen && <ToolForm target={target} tool={tool} />}
              </li>
            ))}
          </ul>
        )
      }
    </Loaded>
  );
}
