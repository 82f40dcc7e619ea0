import { ArrowLeftRight, LogIn, Plus, Star, Trash2, X } from "lucide-react";
import { lazy, type JSX } from "react";

import type { Account, Engine } from "../api/chatTypes";
import { act } from "../api/connection";
import { useMe, useQuery } from "../api/query";
import { credentialHints, newChatOptions } from "../chat/OptionPickers";
import type { PanelProps } from "../frame/panels";
import { useRoute } from "../state/route";
import { useStore } from "../state/store";
import { Button, IconButton } from "../ui/Button";
import { askForText, confirmAction, openDialog } from "../ui/Dialog";
import { Menu } from "../ui/Menu";
import { Loaded } from "../ui/Notice";
import { Badge, PanelHead } from "../ui/Panel";
import { attempt } from "../ui/toasts";

const LoginDialog = lazy(() => import("./LoginDialog"));

async function logIn(project: string, engine: Engine, account: string): Promise<void> {
  const { id } = await act("accounts.logIn", { project, engine: engine.name, account });
  openDialog(<LoginDialog title={`Log "${account}" in to ${engine.title}`} terminal={id} />);
}

interface RowProps {
  project: string;
  engine: Engine;
  account: Account;
  chatAccount: string | undefined;
}

function AccountRow({
  project,
  engine,
  account: { name, credentials, hasFolder },
  chatAccount,
}: RowProps): JSX.Element {
  const { isOwner } = useMe();
  const { chat } = useRoute();
  const usual = useStore(newChatOptions);
  const isUsual = usual.engine === engine.name && usual.account === name;
  const canLogIn = isOwner && engine.canLogIn && engine.isInstalled;
  const remove = (): void => {
    confirmAction(
      `Remove the account "${name}"?`,
      "Remove",
      `Its login, its settings and ${engine.title}'s own copies of its conversations are deleted for good. Troupe's transcripts stay, and those chats can go on with another account.`,
      async () => {
        await act("accounts.remove", { project, engine: engine.name, account: name });
        if (isUsual) newChatOptions.set({ engine: engine.name });
      },
    );
  };
  return (
    <li className="card-row">
      <div className="grow">
        <strong>{name}</strong>
        <p className="muted">{credentialHints[credentials]}</p>
      </div>
      {chatAccount === name && <Badge tone="accent">This chat</Badge>}
      {isUsual && <Badge>New chats</Badge>}
      {canLogIn && credentials === "none" && (
        <Button
          aria-label={`Log in to ${engine.title} as ${name}`}
          onClick={() => attempt(logIn(project, engine, name))}
        >
          Log in
        </Button>
      )}
      <Menu
        label={`Actions for ${name} of ${engine.title}`}
        items={[
          {
            label: "Use for new chats",
            icon: Star,
            run: () => newChatOptions.set({ engine: engine.name, account: name }),
          },
          chatAccount !== undefined && {
            label: "Switch this chat to it",
            icon: ArrowLeftRight,
            run: () =>
              attempt(act("chat.configure", { project, chat, changes: { account: name } })),
          },
          canLogIn && {
            label: "Log in",
            icon: LogIn,
            run: () => attempt(logIn(project, engine, name)),
          },
          isOwner && hasFolder && { label: "Remove", icon: Trash2, isDangerous: true, run: remove },
        ]}
      />
    </li>
  );
}

function RememberedAnswers({ project }: { project: string }): JSX.Element {
  const rules = useQuery("chat.rules", { project }, ["chats"]);
  return (
    <div className="stack">
      <h3>Always allowed in this project</h3>
      <Loaded query={rules}>
        {(found) =>
          found.rules.length === 0 ? (
            <p className="muted">
              Nothing. Choose "Always" when an agent asks, and it is listed here.
            </p>
          ) : (
            <ul className="card">
              {found.rules.map(({ number, tool, input }) => (
                <li key={number} className="card-row">
                  <div className="grow">
                    <strong>{tool}</strong>
                    <p className="muted mono verbatim">
                      {input === undefined ? "With any input" : JSON.stringify(input)}
                    </p>
                  </div>
                  <IconButton
                    icon={X}
                    label={`Ask again for ${tool}`}
                    onClick={() =>
                      attempt(act("chat.forgetRule", { project, rule: number }).then(rules.reload))
                    }
                  />
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </div>
  );
}

export default function AccountsPanel({ project: { path: project } }: PanelProps): JSX.Element {
  const { isOwner } = useMe();
  const { chat } = useRoute();
  const known = useQuery("accounts.list", { project }, ["accounts"]);
  const current = useQuery("chat.status", chat ? { project, chat } : undefined, ["chats"]).data
    ?.chat;
  const section = (engine: Engine): JSX.Element => {
    const accounts = engine.accounts.filter((account) => engine.isInstalled || account.hasFolder);
    return (
      <div key={engine.name} className="stack" role="group" aria-label={engine.title}>
        <div className="row">
          <h3 className="grow">{engine.title}</h3>
          {isOwner && engine.canLogIn && engine.isInstalled && (
            <Button
              icon={Plus}
              onClick={() =>
                askForText(
                  `Add an account for ${engine.title}`,
                  "Log in",
                  "Name, such as work",
                  "",
                  (name) => logIn(project, engine, name.trim()),
                )
              }
            >
              Add an account
            </Button>
          )}
        </div>
        {!engine.isInstalled && (
          <p className="muted">
            Not installed
            {engine.npmPackage ? (
              <>
                . Run <code>npm install -g {engine.npmPackage}</code>
              </>
            ) : (
              ", or not on this project's PATH"
            )}
            .
          </p>
        )}
        {accounts.length > 0 && (
          <ul className="card">
            {accounts.map((account) => (
              <AccountRow
                key={account.name}
                project={project}
                engine={engine}
                account={account}
                chatAccount={current?.engine === engine.name ? current.account : undefined}
              />
            ))}
          </ul>
        )}
      </div>
    );
  };
  return (
    <>
      <PanelHead title="Accounts" />
      <div className="panel-body spacious">
        <Loaded query={known}>
          {({ engines }) =>
            engines.toSorted((a, b) => Number(b.isInstalled) - Number(a.isInstalled)).map(section)
          }
        </Loaded>
        <RememberedAnswers project={project} />
      </div>
    </>
  );
}
