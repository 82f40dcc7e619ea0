#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <troupe/chat_checkpoints.hpp>
#include <troupe/chat_message.hpp>
#include <troupe/gateway.hpp>
#include <troupe/pending.hpp>
#include <troupe/subscription.hpp>

namespace troupe {

class chat_engine;
class host;

/// An image (`image/*`) or a document (`application/pdf`, `text/plain`).
struct attachment {
  std::string mime_type;
  /// The bytes themselves, not base64.
  std::string data;
  std::string name;
};

/// What the user says in one turn. At most 24 MiB.
struct chat_prompt {
  std::string text;
  std::vector<attachment> attachments;
  /// Up to 128 bytes of the sender's choice. Sending the prompt again then gives the same turn, and
  /// a different prompt with this id fails with `usage`.
  std::string id;
};

/// What else an answer allows, in all chats of the project and from now on.
enum class remember_scope : std::uint8_t {
  nothing,
  call,  ///< The same command, or the same call.
  tool,  ///< The tool with any input.
};

/// The answer to a `chat_request`.
struct chat_answer {
  bool allow = false;
  /// Tells the model why not.
  std::string message;
  /// For a request with questions: the labels chosen, or free text, for each question in order.
  std::vector<std::vector<std::string>> answers;
  /// Counts only with `allow`, and not for questions.
  remember_scope remember = remember_scope::nothing;
};

/// An answer that was remembered for a project.
struct permission_rule {
  /// For `chats::forget_rule`.
  std::uint64_t number = 0;
  std::string tool;
  /// The call that it allows. Empty if it allows any.
  json_text input;
  /// The kind of permission, if the engine named one.
  std::string reason;
};

/// What the agent may do without asking.
enum class chat_mode : std::uint8_t {
  ask,           ///< It reads the project.
  accept_edits,  ///< It also edits the project's files.
  plan,          ///< It reads, and is told to make a plan before it changes anything.
};

/// How a chat runs. `chat::configure` can change some of them later.
struct chat_options {
  /// `claude`, `opencode` or one that the host added. Default: the account's, or else `claude`.
  std::string engine;
  /// Default: the engine's own choice.
  std::string model;
  /// Default: `settings::default_account`. The account `system` is the user's own login.
  std::string account;
  /// The cluster node to run on. Default: here.
  std::string node;
  /// Limit the chat's scope, as in `scope_options`. They stay with the chat and its forks.
  std::vector<std::string> allow{"*"};
  std::vector<std::string> deny;
  /// How hard the model thinks, in the engine's own words, such as `low` or `high`.
  std::string effort;
  chat_mode mode = chat_mode::ask;
};

/// For `chat::configure`. What is unset stays, and an empty model or effort is the default.
struct chat_changes {
  std::optional<std::string> model;
  std::optional<std::string> effort;
  std::optional<std::string> account;
  std::optional<chat_mode> mode;
  std::optional<std::string> title;
};

/// What a chat is doing.
enum class chat_state : std::uint8_t {
  idle,     ///< No turn runs.
  running,  ///< A turn runs.
  waiting,  ///< A turn waits for the answer to a request.
};

/// One chat at one moment.
struct chat_info {
  std::string id;
  /// With the defaults filled in, apart from the model.
  chat_options options;
  std::string project_dir;
  /// The beginning of the first prompt, unless the chat was renamed.
  std::string title;
  /// Empty unless it is a fork.
  std::string forked_from;
  chat_state state = chat_state::idle;
  /// How many turns have begun.
  std::uint64_t turns = 0;
  /// Prompts that wait for their turn.
  std::uint64_t queued = 0;
  std::uint64_t last_sequence = 0;
  /// The time of the last event, since 1970.
  milliseconds updated{0};
  /// The turn that the next prompt continues: the last one, unless the chat was restored since.
  std::uint64_t head = 0;
  /// The sum over its own turns. It is a lower bound unless `cost_known`.
  double cost_usd = 0;
  bool cost_known = true;
};

/// One message of a chat, with its sequence number and turn.
struct chat_event {
  /// Counts from 1 in each chat.
  std::uint64_t sequence = 0;
  /// Also from 1. A turn begins with the prompt, as a user message, and ends with its result.
  /// It is 0 for the notices between turns, `restored` and `configured`.
  std::uint64_t turn = 0;
  chat_message message;
};

/// For `chat::watch`.
struct watch_options {
  /// Begins with the event after this one.
  std::uint64_t after = 0;
  /// Is called last, if the chat is removed or out of reach, or its `chats` are destroyed.
  std::function<void(const error&)> on_end;
};

/// A model that an engine offers.
struct model_info {
  /// For `chat_options::model`.
  std::string id;
  std::string name;
};

/// One conversation. It runs whether or not anybody holds or watches it. Thread-safe.
class chat {
 public:
  /// The whole id, however the chat was opened.
  const std::string& id() const;

  /// Fails with `unknown_chat` once the chat is removed.
  pending<chat_info> info() const;

  /// Starts a turn, or queues it behind the one that runs. Gives the turn's number at once.
  pending<std::uint64_t> send(chat_prompt prompt) const;

  /// Ends when that turn has. A turn that failed or was cancelled is a result with `is_error`.
  /// Cancelling this ends only the wait.
  pending<turn_result> wait(std::uint64_t turn) const;

  /// Cancels the running turn and those queued, and ends when they have their results.
  pending<void> cancel() const;

  /// The first answer counts; a later one fails with `usage`.
  pending<void> answer(std::string request_id, chat_answer answer) const;

  /// Reports every event once and in order, earlier ones first. A slow callback delays nobody else.
  subscription watch(std::function<void(const chat_event&)> callback,
                     watch_options options = {}) const;

  /// A new chat with this one's history. Fails with `usage` during a turn.
  pending<chat> fork() const;

  /// Changes how the next turns run. All but a new title waits for the turns that were sent.
  pending<chat_info> configure(chat_changes changes) const;

  /// The tree of turns, and the restores that were made.
  pending<chat_checkpoints> checkpoints() const;

  /// What that turn changed in the project's files. With 0, what the whole chat has changed.
  pending<chat_diff> diff(std::uint64_t turn = 0) const;

  /// Takes the files and the conversation to an earlier or later state, once the turns that were
  /// sent have ended. It touches only paths that this chat changed, and saves them first. Without
  /// `force`, a conflict or a missing checkpoint fails it with `denied`, and nothing is changed.
  pending<restore_plan> restore(restore_options options) const;

  class impl;

 private:
  explicit chat(std::shared_ptr<const impl> state) : impl_(std::move(state)) {}

  std::shared_ptr<const impl> impl_;
};

/// How to log an account in: run this in a terminal.
struct login_command {
  std::vector<std::string> arguments;
  /// To add to the environment.
  string_map env;
  /// Where to run it, so that it loads nothing from a project.
  std::string working_dir;
};

/// For the constructor of `chats`.
struct chats_options {
  /// Engines of the host's own, by name; see `<troupe/chat_engine.hpp>`.
  std::map<std::string, std::shared_ptr<chat_engine>> engines;
  /// Gets each call that an engine makes through Troupe, with `chat-ID` as its client.
  std::function<void(const call_record&)> on_call;
};

/// Runs agent chats in a host's project, with its tools. Thread-safe. In a cluster it also reaches
/// the chats of the other members, and on a node or the coordinator it runs chats for them.
///
///     troupe::chats chats{host};
///     auto chat = chats.start({.engine = "opencode"}).get().value();
///     auto result = chat.wait(chat.send({"Fix the build"}).get().value()).get();
class chats {
 public:
  /// Works until it or the host is destroyed.
  explicit chats(const host& owner, chats_options options = {});
  /// Ends the running turns with an error, and waits for the engines' processes.
  ~chats();
  chats(chats&&) noexcept;
  chats& operator=(chats&&) noexcept;

  /// The engine itself starts with the first prompt.
  pending<chat> start(chat_options options) const;

  /// A chat that runs, or one from the store, which the next prompt resumes. `id` may be any prefix
  /// that matches only one chat. Fails with `unknown_chat`.
  pending<chat> open(std::string id) const;

  /// The chats of all projects, the most recently active first.
  pending<std::vector<chat_info>> list() const;

  /// The same for those that have each of the words in their title, a prompt or a reply. The case
  /// of ASCII letters does not count.
  pending<std::vector<chat_info>> search(std::string words) const;

  /// Stops the chat and deletes its transcript. Claude Code's or OpenCode's own copy goes too, once
  /// no fork needs it.
  pending<void> remove(std::string id) const;

  /// The models that `options.engine` offers to `options.account`.
  pending<std::vector<model_info>> models(chat_options options) const;

  /// Says how to log that account in. Runs nothing.
  pending<login_command> login(chat_options options) const;

  /// The answers that are remembered for this project.
  pending<std::vector<permission_rule>> rules() const;

  /// A turn that is running keeps the rule until it ends. Fails with `usage` on an unknown number.
  pending<void> forget_rule(std::uint64_t number) const;

  /// Takes no more prompts, and ends when the turns that run or wait here have ended.
  pending<void> drain() const;

  /// Adds the `/chats` routes to a gateway, for those of its tokens that have `chat`.
  void offer_on(gateway& served) const;

  class impl;

 private:
  explicit chats(std::shared_ptr<impl> state);

  std::shared_ptr<impl> impl_;
};

}  // namespace troupe
