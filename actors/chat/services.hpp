#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>

#include "actors/chat/commands.hpp"
#include "protocol/chat/engine_pool.hpp"

namespace troupe::actors {

/// The limits on an engine, known once its configuration has been read.
struct engine_policy {
  milliseconds cancel_timeout = engine_settings{}.cancel_timeout;
  milliseconds idle_timeout = engine_settings{}.idle_timeout;
  reconnect_settings breaker;
};

struct engine_state {
  std::string saved;
};

/// An `error` ends the session.
using engine_event = std::variant<chat_message, engine_state, engine_policy, error>;

struct engine_task {
  transports::chat_record chat;
  chat_prompt prompt;
  chat_origin from;
};

/// One chat's tools and its engine's session, which both go with it. No call blocks.
class engine_runner {
 public:
  virtual ~engine_runner() = default;

  /// Opens a session if there is none, or if the chat's servers have changed.
  virtual void prompt(std::uint64_t attempt, engine_task task) = 0;
  virtual void cancel() = 0;
  virtual void answer(chat_request request, chat_answer answer) = 0;
  virtual void end_session() = 0;
};

/// The chat actors' only way to the outside. Callbacks may come on any thread.
class chat_services {
 public:
  using reply = std::function<void(chat_outcome)>;
  using engine_event_handler = std::function<void(std::uint64_t attempt, engine_event)>;

  virtual ~chat_services() = default;

  /// Tasks run in order.
  virtual void with_transcripts(std::function<void(transports::transcripts&)> task) = 0;

  /// Checks the options and fills in their defaults, and gives a `chat_info` without an id.
  virtual void check_options(chat_options options, chat_origin from, reply done) = 0;
  virtual void login(chat_options options, chat_origin from, reply done) = 0;
  /// Dropping the handle stops the engine.
  virtual std::shared_ptr<void> list_models(chat_options options, chat_origin from, reply done) = 0;

  /// The one project whose chats can run here; empty for any. Known to the tasks of
  /// `with_transcripts`, and to whoever has heard from one.
  virtual std::string project() const = 0;
  virtual std::unique_ptr<engine_runner> make_engine_runner(const std::string& chat,
                                                            engine_event_handler on_event) = 0;

  /// Calls `done` once nothing is left of the chat's links that have been destroyed.
  virtual void after_engine(const std::string& chat, std::function<void()> done) = 0;
  /// As last configured. Known as `project` is.
  virtual protocol::engine_limits engine_limits() const = 0;

  /// The chats that a wish is confined to.
  transports::chat_filter filter_for(const chat_command& command) const {
    if (!command.is_project_only) return {{}, command.limited.owner};
    return {command.from.project.empty() ? project() : command.from.project, command.limited.owner};
  }

  virtual std::string new_id() = 0;
  /// Since 1970.
  virtual milliseconds wall_clock() const = 0;
};

}  // namespace troupe::actors
