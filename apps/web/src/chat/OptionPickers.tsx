import { useState, type JSX } from "react";

import type { Account, ChatOptions, Mode } from "../api/chatTypes";
import { useQuery } from "../api/query";
import { navigate, withPanel } from "../state/route";
import { preference } from "../state/store";
import { askForText } from "../ui/Dialog";
import { Menu, type MenuItem } from "../ui/Menu";
import { FailureNotice, Loading } from "../ui/Notice";

/** What this browser starts new chats with. The mode is never carried over. */
export const newChatOptions = preference<ChatOptions>("new chat", {});

const modes: Record<Mode, [label: string, hint: string]> = {
  ask: ["Ask", "Reads the project, and asks for all else"],
  "accept-edits": ["Accept edits", "Also edits the project's files unasked"],
  plan: ["Plan", "Makes a plan, and changes nothing"],
};

export const credentialHints: Record<Account["credentials"], string> = {
  login: "Logged in",
  variables: "Uses a key from its variables",
  own: "The engine as you run it yourself",
  unknown: "Troupe cannot tell if it is logged in",
  none: "Not logged in",
};

interface PickerProps {
  project: string;
  options: ChatOptions;
  /** A chat keeps its engine. */
  isNew: boolean;
  change: (changes: ChatOptions) => void;
}

export function OptionPickers({ project, options, isNew, change }: PickerProps): JSX.Element {
  const known = useQuery("accounts.list", { project }, ["accounts"]).data;
  const usualEngine = known?.defaultEngine ? known.defaultEngine : "claude";
  const engineName = options.engine ?? usualEngine;
  const engine = known?.engines.find((each) => each.name === engineName);
  const usesDefaultAccount =
    known?.defaultAccount && (!known.defaultEngine || known.defaultEngine === engineName);
  const account = options.account ?? (usesDefaultAccount ? known.defaultAccount : "default");
  // Listing the models starts the engine, so that waits until the menu is opened.
  const [listed, setListed] = useState("");
  const models = useQuery(
    "chat.models",
    listed === `${engineName} ${account}` ? { project, engine: engineName, account } : undefined,
  );
  const engineTitle = engineName === "demo" ? "Scripted engine" : (engine?.title ?? engineName);

  const choice = (
    key: "model" | "effort",
    value: string,
    label: string,
    hint?: string,
  ): MenuItem => ({
    label,
    hint,
    isChosen: (options[key] ?? "") === value,
    run: () => change({ [key]: value }),
  });
  const other = (key: "model" | "effort", label: string): MenuItem => ({
    label: "Other…",
    run: () => {
      askForText(`Choose the ${key}`, "Use it", label, options[key] ?? "", (value) => {
        change({ [key]: value.trim() });
        return Promise.resolve();
      });
    },
  });
  const chooseEngine = (name: string, label: string, hint?: string): MenuItem => ({
    label,
    hint,
    isChosen: name === engineName,
    run: () => change({ engine: name, account: undefined, model: undefined, effort: undefined }),
  });
  return (
    <div className="pickers">
      <Menu
        label="Mode"
        value={modes[options.mode ?? "ask"][0]}
        items={(Object.keys(modes) as Mode[]).map((mode) => ({
          label: modes[mode][0],
          hint: modes[mode][1],
          isChosen: mode === (options.mode ?? "ask"),
          run: () => change({ mode }),
        }))}
      />
      {isNew ? (
        <Menu
          label="Engine"
          value={engineTitle}
          items={[
            usualEngine === "demo" &&
              chooseEngine("demo", "Scripted engine", "No model: it follows a script"),
            ...(known?.engines ?? []).map(({ name, title, isInstalled }) =>
              chooseEngine(name, title, isInstalled ? undefined : "Not installed"),
            ),
          ]}
        />
      ) : (
        <span className="engine-name">{engineTitle}</span>
      )}
      {engine && (
        <>
          <Menu
            label="Model"
            value={options.model ? options.model : "Default model"}
            onOpen={() => setListed(`${engineName} ${account}`)}
            items={[
              choice("model", "", "Default model"),
              ...(models.data?.models ?? []).map(({ id, name }) =>
                choice("model", id, name || id, name && name !== id ? id : undefined),
              ),
              other("model", "Model"),
            ]}
            note={
              models.failure ? (
                <FailureNotice failure={models.failure} retry={models.reload} />
              ) : (
                !models.data && <Loading>Asking the engine…</Loading>
              )
            }
          />
          <Menu
            label="Effort"
            value={options.effort ? options.effort : "Effort"}
            items={[
              choice("effort", "", "Default effort"),
              ...["low", "medium", "high"].map((word) => choice("effort", word, word)),
              other("effort", "The engine's word for it"),
            ]}
          />
          <Menu
            label="Account"
            value={`${account} account`}
            items={[
              ...engine.accounts.map(({ name, credentials }) => ({
                label: name,
                hint: credentialHints[credentials],
                isChosen: name === account,
                run: () => change({ account: name, ...(isNew && { engine: engineName }) }),
              })),
              { label: "Manage accounts…", run: () => navigate(withPanel("accounts")) },
            ]}
          />
        </>
      )}
    </div>
  );
}
