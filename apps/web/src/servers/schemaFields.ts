// Makes a form's fields from a tool's JSON Schema, and the arguments from what was typed in them.

import { fieldsOf, listOf, textOf, type Fields } from "../api/json";

export interface SchemaField {
  name: string;
  kind: "text" | "integer" | "number" | "choice" | "json";
  isRequired: boolean;
  description: string;
  /** Each as JSON. */
  choices: string[];
  /** The default, as JSON. */
  usual: string;
}

/** Follows a reference within the schema, and takes the one real type of a value that may be null. */
function simplify(schema: Fields, root: Fields, depth = 0): Fields {
  const { $ref, anyOf, oneOf, ...rest } = schema;
  const options = listOf(anyOf ?? oneOf)
    .map(fieldsOf)
    .filter((each) => each.type !== "null");
  const named = textOf($ref).startsWith("#/")
    ? textOf($ref)
        .split("/")
        .slice(1)
        .reduce<Fields>((at, key) => fieldsOf(at[key]), root)
    : undefined;
  const inner = named ?? (options.length === 1 ? options[0] : undefined);
  if (inner && depth < 8) return { ...simplify(inner, root, depth + 1), ...rest };
  if (options.length > 0 && options.every((each) => "const" in each))
    return { ...rest, enum: options.map((each) => each.const) };
  const types = listOf(schema.type).filter((type) => type !== "null");
  return types.length === 1 ? { ...schema, type: types[0] } : schema;
}

export function fieldsOfSchema(schema: unknown): SchemaField[] {
  const root = fieldsOf(schema);
  return Object.entries(fieldsOf(root.properties)).map(([name, property]) => {
    const { type, enum: values, description, default: usual } = simplify(fieldsOf(property), root);
    const choices = (type === "boolean" ? [true, false] : listOf(values)).map((value) =>
      JSON.stringify(value),
    );
    const kind =
      choices.length > 0
        ? "choice"
        : type === "string"
          ? "text"
          : type === "integer" || type === "number"
            ? type
            : "json";
    return {
      name,
      kind,
      choices,
      isRequired: listOf(root.required).includes(name),
      description: textOf(description),
      usual: usual === undefined ? "" : JSON.stringify(usual),
    };
  });
}

const patterns = { integer: /^-?(0|[1-9]\d*)$/, number: /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/ };

/** Numbers keep their digits. An empty field is left out, unless it is required text. */
export function argumentsFrom(
  fields: readonly SchemaField[],
  values: ReadonlyMap<string, string>,
): string {
  const members = fields.flatMap(({ name, kind, isRequired, usual }) => {
    const typed = values.get(name) ?? "";
    if (kind === "text")
      return typed || (isRequired && !usual)
        ? [`${JSON.stringify(name)}: ${JSON.stringify(typed)}`]
        : [];
    const value = typed.trim() || (isRequired ? usual : "");
    if (!value && isRequired) throw new Error(`"${name}" is required`);
    if (!value) return [];
    if ((kind === "integer" || kind === "number") && !patterns[kind].test(value))
      throw new Error(
        `"${name}" must be ${kind === "integer" ? "a whole number" : "a number, such as 12.5"}`,
      );
    try {
      JSON.parse(value);
    } catch {
      throw new Error(`"${name}" must be JSON, such as ["a", "b"]`);
    }
    return [`${JSON.stringify(name)}: ${value}`];
  });
  return `{${members.join(", ")}}`;
}
