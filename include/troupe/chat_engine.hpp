#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <troupe/chat.hpp>
#include <troupe/scope.hpp>

namespace troupe {

/// A server as one chat sees it.
struct chat_server {
  std::string name;
  /// For an engine in this process. Use it only for the tools of this server.
  scope through;
  /// For an engine in another: MCP over HTTP, with `engine_setup::token`.
  std::string url;
};

/// All that an `engine_session` needs to begin.
struct engine_setup {
  /// Empty for a session that only lists models.
  std::string chat_id;
  std::string project_dir;
  /// Empty for the engine's own choice.
  std::string model;
  /// The engine's entry in the configuration, with `command` and `args` filled in.
  engine_settings settings;
  /// Where to keep logins and conversations. It exists, and is the user's alone.
  std::string account_dir;
  /// The whole environment, with the engine's and the account's `env`.
  string_map environment;
  /// The project's `AGENTS.md` or `CLAUDE.md`.
  std::string instructions;
  std::vector<chat_server> servers;
  std::string token;
  /// What `engine_output::save` last got; empty for a new conversation.
  std::string state;
  /// If set, `state` is another chat's or an earlier turn's. Its conversation must be copied as it
  /// was then, and left alone.
  bool fork = false;
  /// If set, the model may use only `servers`: no shell, no files and no tool of the engine's own.
  /// Troupe refuses to allow any other tool's request.
  bool servers_only = false;
  /// Providers' variables that were left out of `environment`, so that the account's login is used.
  string_map withheld;
  /// As in `chat_options`. A change of either gets a new session.
  std::string effort;
  chat_mode mode = chat_mode::ask;
  /// The conversation so far, as text for the model. It is set if `fork` is, and if there is no
  /// `state` to go on from, as after a change of the account.
  std::string history;
  /// If set, the engine should use the user's own login and settings, and not `account_dir`.
  bool is_system_account = false;
};

/// Takes an `engine_session`'s output to its chat. Thread-safe. Calls are ignored once the session
/// has been replaced.
class engine_output {
 public:
  /// A turn ends with a `turn_result`. Troupe drops empty and repeated messages, and closes what
  /// the turn leaves open.
  virtual void emit(chat_message message) = 0;

  /// Stores what a later session needs in order to go on from here, or to fork.
  virtual void save(std::string state) = 0;

  /// Ends the turn, if one runs, and the session. The next prompt gets a new session.
  virtual void fail(error cause) = 0;

 protected:
  ~engine_output() = default;
};

/// One run of an engine for one chat. Is called and destroyed on Troupe's threads, one call at a
/// time, so a call that takes long delays `cancel`. An exception counts as `engine_output::fail`.
class engine_session {
 public:
  virtual ~engine_session() = default;

  /// Starts a turn. Is never called while one runs.
  virtual void prompt(const chat_prompt& prompt) = 0;

  /// Should end the turn, which may have ended just before. If it goes on for `cancel_timeout`,
  /// the session is destroyed.
  virtual void cancel() = 0;

  /// For a `chat_request` that this session emitted.
  virtual void answer(const chat_request& /*request*/, const chat_answer& /*answer*/) {}

  /// Calls `done` once, now or later, or else `engine_output::fail`.
  virtual void list_models(const std::function<void(std::vector<model_info>)>& done) { done({}); }
};

/// The adapter for one kind of engine. Thread-safe.
class chat_engine {
 public:
  virtual ~chat_engine() = default;

  /// Begins a session, which may keep `output` for as long as it likes. An exception fails the
  /// turn.
  virtual std::unique_ptr<engine_session> open(engine_setup setup,
                                               std::shared_ptr<engine_output> output) = 0;

  /// Gets the `settings` and `account_dir`. No arguments mean that the engine has no login.
  virtual login_command login(const engine_setup& /*setup*/) { return {}; }
};

}  // namespace troupe
