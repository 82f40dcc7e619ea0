#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>

#include <troupe/chat_engine.hpp>

#include "actors/chat/commands.hpp"
#include "protocol/chat/engine_slot_scheduler.hpp"
#include "transports/chat/checkpoints/checkpoint_store.hpp"

namespace troupe::actors {

/// The limits on an engine, which are known once its configuration has been read.
struct engine_policy {
  milliseconds cancel_timeout = engine_settings{}.cancel_timeout;
  milliseconds idle_timeout = engine_settings{}.idle_timeout;
  reconnect_settings breaker;
};

/// What the engine needs in order to resume the conversation in a later session.
struct engine_state {
  std::string saved;
};

/// Calls an engine's session on that session's own thread, in order and without blocking. A call is
/// dropped if the session has ended.
using session_executor = std::function<void(std::function<void(engine_session&)>)>;

/// The session can take the turn's prompt.
struct session_ready {
  session_executor executor;
};

/// What a session reports. An `error` ends the session.
using engine_event = std::variant<chat_message, engine_state, engine_policy, session_ready, error>;

/// Marks the requests that an MCP server has made, and not the engine.
inline constexpr std::string_view elicitation_id_prefix = "troupe-elicitation-";

/// What an engine needs for a turn, apart from the prompt.
struct turn_setup {
  transports::chat_record chat;
  chat_origin from;
  /// See `engine_setup::history`.
  std::string history;
};

/// Owns one chat's tools and its engine's session, and stops both when it is destroyed. No call
/// blocks.
class engine_runner {
 public:
  using event_handler = std::function<void(engine_event)>;

  virtual ~engine_runner() = default;

  /// Reads the configuration again, and opens a session if there is none or if the chat's servers
  /// or settings have changed. Takes a checkpoint while the engine starts, and then reports
  /// `session_ready` or an error. The turn's end is reported after its second checkpoint.
  virtual void prepare_turn(turn_setup turn, event_handler report) = 0;
  /// Cuts a long first checkpoint short. The turn then ends as cancelled.
  virtual void cancel_checkpoint() = 0;
  /// Answers a request whose id begins with `elicitation_id_prefix`.
  virtual void answer_server(chat_request request, chat_answer answer) = 0;
  virtual void end_session() = 0;
};

/// All the I/O that the chat actors need. Callbacks may come on any thread.
class chat_io {
 public:
  using reply = std::function<void(chat_outcome)>;

  virtual ~chat_io() = default;

  /// Runs `task` on the store's thread, after all earlier tasks.
  virtual void with_transcripts(std::function<void(transports::transcripts&)> task) = 0;

  /// Runs `work` on a thread that may block for long, and answers with its outcome.
  virtual void with_checkpoints(
      std::function<chat_outcome(const transports::checkpoint_store&)> work, reply done) = 0;
  /// What a project's remembered answers are stored under. Call it on the store's thread.
  virtual std::string folder_identity(const std::string& project) const = 0;

  /// Checks the options and fills in their defaults. Answers with a `chat_info` that has no id.
  /// `is_limited` is for a chat of a token with `allow`.
  virtual void check_options(chat_options options, chat_origin from, bool is_limited,
                             reply done) = 0;
  virtual void login(chat_options options, chat_origin from, reply done) = 0;
  /// Starts an engine to ask it. Dropping the returned handle stops that engine.
  virtual std::shared_ptr<void> list_models(chat_options options, chat_origin from, reply done) = 0;

  /// `on_stopped` is called once the runner has been destroyed and its engine's process has ended.
  virtual std::unique_ptr<engine_runner> make_engine_runner(std::function<void()> on_stopped) = 0;

  /// The one project whose chats can run here, or empty for any. It may be read only in or after a
  /// task of `with_transcripts`.
  virtual std::string project() const = 0;
  /// The limits in the configuration that was read last.
  virtual protocol::engine_limits engine_limits() const = 0;

  /// The chats that a command may see.
  transports::chat_filter filter_for(const chat_command& command) const {
    if (!command.is_project_only) return {{}, command.limited.owner};
    return {command.from.project.empty() ? project() : command.from.project, command.limited.owner};
  }

  virtual std::string new_id() = 0;
  /// The time since 1970.
  virtual milliseconds wall_clock() const = 0;
};

}  // namespace troupe::actors
