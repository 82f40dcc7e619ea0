import { GitBranchPlus, GitFork, MessageSquare, Pencil, Redo2, Trash2, Undo2 } from "lucide-react";
import { useCallback, useEffect, useState, type JSX, type ReactNode } from "react";

import type { Chat, ChatOptions } from "../api/chatTypes";
import { act } from "../api/connection";
import type { InChat, Project } from "../api/operations";
import { useMe } from "../api/query";
import { navigate, useRoute } from "../state/route";
import { useStore } from "../state/store";
import { Button } from "../ui/Button";
import { baseName, formatCost } from "../ui/format";
import { Menu } from "../ui/Menu";
import { Empty, FailureNotice, Loading, Spinner } from "../ui/Notice";
import { Badge, PanelHead } from "../ui/Panel";
import { attempt, toast } from "../ui/toasts";
import {
  forkChat,
  newChat,
  removeChat,
  renameChat,
  restoreChat,
  startChatInWorktree,
  targetOf,
  titleOf,
} from "./actions";
import "./chat.css";
import { Composer } from "./Composer";
import { attachFiles, draftOf, focusPrompt, type Draft } from "./drafts";
import { newChatOptions, OptionPickers } from "./OptionPickers";
import { outbox, sendPrompt } from "./outbox";
import { RequestForm } from "./RequestForm";
import { ChatSubscription } from "./subscription";
import { TranscriptView } from "./TranscriptView";
import { WaitingPrompts } from "./WaitingPrompts";

/** Takes files that are dropped anywhere on the chat. */
function DropZone({ target, children }: { target: InChat; children: ReactNode }): JSX.Element {
  const { canChange } = useMe();
  const [isOver, setOver] = useState(false);
  return (
    <div
      className={isOver ? "chat drop-target" : "chat"}
      onDragOver={(event) => {
        if (canChange && event.dataTransfer.types.includes("Files")) {
          event.preventDefault();
          setOver(true);
        }
      }}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        setOver(false);
        if (!canChange || event.dataTransfer.files.length === 0) return;
        event.preventDefault();
        attempt(attachFiles(draftOf(target), [...event.dataTransfer.files]));
      }}
    >
      {children}
    </div>
  );
}

const demoPrompts = ["Fix the total", "Pay Ada", "Ask me something"];

function NewChat({ project }: { project: Project }): JSX.Element {
  const { canChange, project: onlyProject } = useMe();
  const target = { project: project.path, chat: "" };
  const usual = useStore(newChatOptions);
  const [chosen, setChosen] = useState<ChatOptions>({});
  const options = project.isDemo ? chosen : { ...usual, mode: chosen.mode };
  const change = (changes: ChatOptions): void => {
    setChosen({ ...chosen, ...changes });
    if (!project.isDemo) newChatOptions.set({ ...usual, ...changes, mode: undefined });
  };
  const send = async (draft: Draft): Promise<void> => {
    const chat = crypto.randomUUID();
    await sendPrompt({ ...target, chat }, draft, options);
    navigate({ chat });
  };
  return (
    <>
      <PanelHead title="New chat">
        {canChange && !onlyProject && (
          <Button
            icon={GitBranchPlus}
            tone="quiet"
            onClick={() => startChatInWorktree(project.path)}
          >
            In a worktree
          </Button>
        )}
      </PanelHead>
      <DropZone target={target}>
        <Empty
          icon={MessageSquare}
          title={
            canChange
              ? `What should happen in ${baseName(project.path)}?`
              : "Choose a chat to watch"
          }
        >
          {!canChange && (
            <p>You are a viewer. You see each chat as it happens, and can change nothing.</p>
          )}
          {canChange && (
            <p>
              {project.isDemo
                ? "This is the demo. Its engine is scripted and has no model, but its edits and calls are real."
                : "The agent asks before it changes anything, and you can undo each turn."}
            </p>
          )}
          {canChange && project.isDemo && (
            <div className="row wrap">
              {demoPrompts.map((text) => (
                <Button key={text} onClick={() => attempt(send({ text, attachments: [] }))}>
                  {text}
                </Button>
              ))}
            </div>
          )}
        </Empty>
        {canChange && (
          <div className="chat-foot">
            <Composer target={target} isBusy={false} engineCommands={[]} send={send}>
              <OptionPickers project={project.path} options={options} isNew change={change} />
            </Composer>
          </div>
        )}
      </DropZone>
    </>
  );
}

function ChatHead({ chat }: { chat: Chat | undefined }): JSX.Element {
  const { canChange } = useMe();
  if (!chat) return <PanelHead title="Chat" />;
  const cost = formatCost(chat.costUsd, chat.leastCostUsd);
  return (
    <PanelHead title={titleOf(chat)}>
      {chat.state === "running" && (
        <Badge tone="accent">
          <Spinner /> Running
        </Badge>
      )}
      {chat.state === "waiting" && <Badge tone="warning">Waiting</Badge>}
      {cost && <small title="What this chat has cost">{cost}</small>}
      {canChange && (
        <Menu
          label="Chat actions"
          items={[
            { label: "Rename", icon: Pencil, run: () => renameChat(chat) },
            { label: "Fork", icon: GitFork, run: () => forkChat(targetOf(chat)) },
            {
              label: "Undo the last turn",
              icon: Undo2,
              run: () => restoreChat(targetOf(chat), "undo"),
            },
            { label: "Redo", icon: Redo2, run: () => restoreChat(targetOf(chat), "redo") },
            { label: "Delete", icon: Trash2, isDangerous: true, run: () => removeChat(chat) },
          ]}
        />
      )}
    </PanelHead>
  );
}

function OpenChat({ project, chat: id, reopen }: InChat & { reopen: () => void }): JSX.Element {
  const { canChange } = useMe();
  const target = { project, chat: id };
  const unsent = useStore(outbox).filter((entry) => entry.chat === id);
  const exists = !unsent.some((entry) => entry.options);
  const [subscription] = useState(() => new ChatSubscription(target));
  useEffect(() => (exists ? subscription.start() : undefined), [subscription, exists]);
  const loadEarlier = useCallback(() => void subscription.loadEarlier(), [subscription]);
  const view = useStore(subscription.view);
  const { rows, status, failure } = view;
  const chat = status?.chat;
  const isBusy = chat !== undefined && chat.state !== "idle";
  const [request, ...laterRequests] = status?.requests ?? [];
  // The form that had the focus goes with its request.
  useEffect(
    () => () => {
      if (
        request?.id &&
        document.activeElement === document.body &&
        matchMedia("(pointer: fine)").matches
      )
        focusPrompt();
    },
    [request?.id],
  );
  const change = (changes: ChatOptions): void => {
    if (isBusy) toast({ text: "That changes once the turns that were sent have ended." });
    // As a prompt, a change keeps its place before the prompts that are sent after it.
    const name = (["mode", "model", "effort"] as const).find((each) => each in changes);
    attempt(
      isBusy && name
        ? sendPrompt(target, {
            text: `/${name} ${(changes[name] ?? "") || "default"}`,
            attachments: [],
          })
        : act("chat.configure", { ...target, changes }),
    );
  };
  if (failure?.code === "unknown_chat")
    return (
      <>
        <PanelHead title="Chat" />
        <Empty icon={MessageSquare} title="There is no such chat">
          <p>It has been deleted, or belongs to another project.</p>
          <Button onClick={() => newChat()}>Start a new chat</Button>
        </Empty>
        <div className="chat-foot">
          <WaitingPrompts target={target} queue={[]} unsent={unsent} />
        </div>
      </>
    );
  return (
    <>
      <ChatHead chat={chat} />
      <DropZone target={target}>
        {rows?.length ? (
          <TranscriptView view={view} rows={rows} loadEarlier={loadEarlier} />
        ) : (
          <div className="grow">{!rows && !failure && exists && <Loading />}</div>
        )}
        <div className="chat-foot">
          <FailureNotice failure={failure} retry={reopen} />
          {request && (
            <RequestForm
              key={request.id}
              target={target}
              request={request}
              moreCount={laterRequests.length}
            />
          )}
          <WaitingPrompts target={target} queue={status?.queue ?? []} unsent={unsent} />
          {canChange && (
            <Composer
              target={target}
              isBusy={isBusy}
              engineCommands={view.engineCommands ?? []}
              send={(draft) => sendPrompt(target, draft)}
            >
              {chat ? (
                <OptionPickers project={project} options={chat} isNew={false} change={change} />
              ) : (
                <div className="pickers" />
              )}
            </Composer>
          )}
        </div>
      </DropZone>
    </>
  );
}

export default function ChatPanel({ project }: { project: Project }): JSX.Element {
  const { chat } = useRoute();
  const [openings, setOpenings] = useState(0);
  if (!chat) return <NewChat project={project} />;
  return (
    <OpenChat
      key={`${chat} ${openings}`}
      project={project.path}
      chat={chat}
      reopen={() => setOpenings(openings + 1)}
    />
  );
}
