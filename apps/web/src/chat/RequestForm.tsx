// The forms for what an engine waits for: a permission, or answers to questions.

import { MessageCircleQuestion, ShieldQuestion } from "lucide-react";
import { useEffect, useId, useState, type JSX } from "react";

import type { Answer, OpenRequest, Question } from "../api/chatTypes";
import { act } from "../api/connection";
import { fieldsOf, textOf } from "../api/json";
import type { InChat } from "../api/operations";
import { useMe } from "../api/query";
import { Button } from "../ui/Button";
import { useAction } from "../ui/Dialog";
import { revealControls, safeLink } from "../ui/format";
import { Menu } from "../ui/Menu";
import { FailureNotice } from "../ui/Notice";
import { ToolInput, viewOfTool } from "./tools";

function QuestionFields({
  question,
  name,
  takesText,
}: {
  question: Question;
  name: string;
  takesText: boolean;
}): JSX.Element {
  return (
    <fieldset className="question">
      <legend className="verbatim">{question.text}</legend>
      {question.choices.map(({ label, description }) => (
        <label key={label} className="choice">
          <input type={question.multiple ? "checkbox" : "radio"} name={name} value={label} />
          <span>
            {label} {description && <small>{description}</small>}
          </span>
        </label>
      ))}
      {takesText && (
        <input
          name={`${name} text`}
          autoComplete="off"
          aria-label={`Your own answer: ${question.header || question.text}`}
          placeholder={question.choices.length > 0 ? "Or in your own words" : "Your answer"}
        />
      )}
    </fieldset>
  );
}

function answersIn(form: HTMLFormElement, questions: readonly Question[]): string[][] {
  const data = new FormData(form);
  return questions.map(({ multiple }, index) => {
    const chosen = data.getAll(String(index)).map(textOf);
    const own = textOf(data.get(`${index} text`)).trim();
    return own ? [...(multiple ? chosen : []), own] : chosen;
  });
}

/** A click that was meant for the previous request must not land on this one. */
const armingDelayMs = 350;

export function RequestForm({
  target,
  request,
  moreCount,
}: {
  target: InChat;
  request: OpenRequest;
  moreCount: number;
}): JSX.Element {
  const { canChange } = useMe();
  const { isBusy, failure, run } = useAction();
  const [message, setMessage] = useState("");
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), armingDelayMs);
    return () => clearTimeout(timer);
  }, []);
  const titleId = useId();
  const { questions, tool } = request;
  const input = fieldsOf(request.input);
  const view = viewOfTool(tool, input);
  const isElicitation = tool === "Elicitation";
  const asksQuestions = questions.length > 0 || isElicitation;
  const link = safeLink(textOf(input.url));
  const answer = (given: Answer): void => {
    run(() => act("chat.answer", { ...target, request: request.id, answer: given }));
  };
  const title = asksQuestions
    ? "The agent needs an answer"
    : tool === "ExitPlanMode"
      ? "Go ahead with this plan?"
      : `Allow ${request.isSubagent ? "the sub-agent" : "this"}? ${view.verb}`;
  return (
    <form
      className="request"
      aria-labelledby={titleId}
      onSubmit={(event) => {
        event.preventDefault();
        answer({ allow: true, answers: answersIn(event.currentTarget, questions) });
      }}
    >
      <div className="row">
        {asksQuestions ? <MessageCircleQuestion aria-hidden /> : <ShieldQuestion aria-hidden />}
        <h3 id={titleId} className="grow" role="alert">
          {title}{" "}
          {!asksQuestions && tool !== "Bash" && view.covers.length > 0 && (
            <code>{revealControls(view.subject)}</code>
          )}
        </h3>
        {moreCount > 0 && <small>{moreCount} more waiting</small>}
      </div>
      <div className="request-body" tabIndex={0}>
        {request.reason && <p className="muted">{request.reason}</p>}
        {!asksQuestions && <ToolInput view={view} input={input} />}
        {isElicitation && questions.length === 0 && (
          <p>
            The server {textOf(input.server)} says: {textOf(input.message)}{" "}
            {link && (
              <a href={link} target="_blank" rel="noreferrer">
                {link}
              </a>
            )}
          </p>
        )}
        {questions.map((question, index) => (
          <QuestionFields
            key={index}
            question={question}
            name={String(index)}
            takesText={!isElicitation || question.choices.length <= 1}
          />
        ))}
      </div>
      <FailureNotice failure={failure} />
      {canChange ? (
        <fieldset className="row wrap" disabled={isBusy || !isArmed}>
          <Button type="submit" tone="primary">
            {asksQuestions ? "Answer" : "Allow"}
          </Button>
          {request.canRemember && !asksQuestions && (
            <Menu
              label="Remember for this project"
              value="Always"
              items={[
                {
                  label: "Always allow this call",
                  hint: "In all chats of this project",
                  run: () => answer({ allow: true, remember: "call" }),
                },
                {
                  label: `Always allow ${tool}`,
                  hint: "With any input, in all chats of this project",
                  run: () => answer({ allow: true, remember: "tool" }),
                },
              ]}
            />
          )}
          <input
            className="grow"
            aria-label="Why not"
            placeholder="Why not?"
            value={message}
            onChange={({ target: field }) => setMessage(field.value)}
            // Enter would otherwise submit the form, and so allow the call.
            onKeyDown={(event) => {
              if (event.key === "Enter") {
                event.preventDefault();
                answer({ allow: false, message });
              }
            }}
          />
          <Button onClick={() => answer({ allow: false, message })}>
            {asksQuestions ? "Decline" : "Deny"}
          </Button>
        </fieldset>
      ) : (
        <p className="muted">A member or the owner can answer this.</p>
      )}
    </form>
  );
}
