// How each tool's call is shown. Every engine's tools have Claude Code's names and inputs.

import {
  Bot,
  Circle,
  CircleCheck,
  CircleDot,
  FilePen,
  FileText,
  Globe,
  ListChecks,
  MessageCircleQuestion,
  Plug,
  ScrollText,
  Search,
  SquareTerminal,
  Wrench,
  type LucideIcon,
} from "lucide-react";
import { useMemo, type JSX, type ReactNode } from "react";

import { fieldsOf, listOf, prettyJson, textOf, type Fields } from "../api/json";
import { route } from "../state/route";
import { Code } from "../text/Code";
import { Diff, linesOfEdit } from "../text/Diff";
import { Markdown } from "../text/Markdown";
import { relativeTo, revealControls } from "../ui/format";

export interface ToolView {
  icon: LucideIcon;
  verb: string;
  subject: string;
  /** Shows the input's fields that `covers` names. */
  body?: ReactNode;
  covers: readonly string[];
  startsOpen?: boolean;
  /** Whether a successful result only says that it succeeded. */
  hidesResult?: boolean;
  /** Highlights the result as that file. */
  resultPath?: string;
}

function Edit({
  path,
  before,
  after,
}: {
  path: string;
  before: string;
  after: string;
}): JSX.Element {
  const lines = useMemo(() => linesOfEdit(before, after), [before, after]);
  return <Diff lines={lines} path={path} />;
}

function Todos({ todos }: { todos: readonly unknown[] }): JSX.Element {
  return (
    <ul className="todos">
      {todos.map(fieldsOf).map(({ content, status }, index) => {
        const Icon =
          status === "completed" ? CircleCheck : status === "in_progress" ? CircleDot : Circle;
        return (
          <li key={index} data-status={textOf(status)}>
            <Icon role="img" aria-label={textOf(status).replace("_", " ") || "pending"} />
            {textOf(content)}
          </li>
        );
      })}
    </ul>
  );
}

export function viewOfTool(name: string, input: Fields): ToolView {
  const text = (key: string): string => textOf(input[key]);
  const path = relativeTo(route.get().project, text("file_path") || text("notebook_path"));
  if (text("_title"))
    return { icon: Wrench, verb: name, subject: text("_title"), covers: ["_title"] };
  switch (name) {
    case "Bash":
      return {
        icon: SquareTerminal,
        verb: "Run",
        subject: text("command"),
        body: <Code code={revealControls(text("command"))} language="shell" isWhole />,
        covers: ["command"],
      };
    case "Read":
      return {
        icon: FileText,
        verb: "Read",
        subject: path,
        covers: ["file_path"],
        resultPath: path,
      };
    case "Edit":
    case "MultiEdit":
    case "Write": {
      const edits = name === "MultiEdit" ? listOf(input.edits).map(fieldsOf) : [input];
      const body = edits.map((edit, index) => (
        <Edit
          key={index}
          path={path}
          before={textOf(edit.old_string)}
          after={textOf(edit.new_string ?? edit.content)}
        />
      ));
      return {
        icon: FilePen,
        verb: name === "Write" ? "Write" : "Edit",
        subject: path,
        body,
        covers: ["file_path", "old_string", "new_string", "content"],
        startsOpen: true,
        hidesResult: true,
      };
    }
    case "Grep":
    case "Glob":
      return {
        icon: Search,
        verb: name === "Grep" ? "Search" : "Find files",
        subject: text("pattern"),
        covers: ["pattern"],
      };
    case "WebFetch":
    case "WebSearch":
      return {
        icon: Globe,
        verb: name === "WebFetch" ? "Fetch" : "Search the web",
        subject: text("url") || text("query"),
        covers: [name === "WebFetch" ? "url" : "query"],
      };
    case "TodoWrite": {
      const todos = listOf(input.todos);
      const done = todos.filter((each) => fieldsOf(each).status === "completed").length;
      return {
        icon: ListChecks,
        verb: "To do",
        subject: `${done} of ${todos.length} done`,
        body: <Todos todos={todos} />,
        covers: ["todos"],
        startsOpen: true,
        hidesResult: true,
      };
    }
    case "Agent":
      return {
        icon: Bot,
        verb: "Sub-agent",
        subject: text("description"),
        body: <p className="muted verbatim">{text("prompt")}</p>,
        covers: ["description", "prompt", "subagent_type"],
      };
    case "ExitPlanMode":
      return {
        icon: ScrollText,
        verb: "Plan",
        subject: "",
        body: <Markdown text={text("plan")} />,
        covers: ["plan", "planFilePath"],
        startsOpen: true,
        hidesResult: true,
      };
    case "AskUserQuestion":
      return {
        icon: MessageCircleQuestion,
        verb: "Question",
        subject: listOf(input.questions)
          .map((each) => textOf(fieldsOf(each).question))
          .join(" "),
        covers: ["questions"],
      };
  }
  const [, server, tool] = /^mcp__(.+?)__(.+)$/.exec(name) ?? [];
  const values = Object.values(input)
    .filter((value) => typeof value !== "object")
    .join(", ");
  return {
    icon: tool ? Plug : Wrench,
    verb: tool ? `${server ?? ""} · ${tool}` : name,
    subject: values.slice(0, 200),
    covers: [],
  };
}

/** A call's whole input: in the tool's own view, and whatever that leaves out as JSON. */
export function ToolInput({ view, input }: { view: ToolView; input: Fields }): JSX.Element {
  const isShown = ([key, value]: [string, unknown]): boolean =>
    (view.covers.includes(key) &&
      (typeof value === "string" || key === "todos" || key === "questions")) ||
    (key === "replace_all" && value === false);
  const rest = Object.entries(input).filter((entry) => !isShown(entry));
  return (
    <>
      {view.body}
      {rest.length > 0 && (
        <Code code={revealControls(prettyJson(Object.fromEntries(rest)))} language="json" isWhole />
      )}
    </>
  );
}
