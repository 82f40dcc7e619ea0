#pragma once

// What a client can ask of a chat manager, and the type of each reply.

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include <troupe/chat.hpp>

#include "transports/chat/transcripts.hpp"

namespace troupe::actors {

/// The project and environment that a command comes from.
struct chat_origin {
  std::string project;
  /// Only a client of the daemon sends these, so that its engine runs as it would have locally.
  string_map environment;
  std::optional<std::vector<std::string>> imports;
  /// See `chat_message::author`.
  std::string author;
};

/// The operations. One without a `reply` type is answered with an empty value.
namespace chat_op {

// -- answered by the manager ----------------------------------------------------------------------

struct start {
  using reply = chat_info;
  chat_options options;
  /// A UUID of the sender's choice, or empty. Starting the chat again then gives the same one.
  std::string id;
};

/// Finds a chat by any beginning of its id.
struct describe {
  using reply = chat_info;
};

struct list {
  using reply = std::vector<chat_info>;
  /// As for `chats::search`.
  std::string words;
};

struct models {
  using reply = std::vector<model_info>;
  chat_options options;
};

struct login {
  using reply = login_command;
  chat_options options;
};

struct list_rules {
  using reply = std::vector<permission_rule>;
};

struct forget_rule {
  std::uint64_t number = 0;
};

/// Refuses prompts from now on, and is answered when the turns of all open chats have ended.
struct drain {};

/// Is answered with the revision of the list of chats, as soon as that is not `after`. It counts
/// what happens in this process, apart from new events within a turn.
struct await_change {
  using reply = std::uint64_t;
  std::uint64_t after = 0;
};

// -- answered by the chat's conversation actor ----------------------------------------------------

/// Is answered with the turn's number, once the prompt is stored.
struct send_prompt {
  using reply = std::uint64_t;
  chat_prompt prompt;
};

/// Is answered with the turn's `result` message.
struct await_turn {
  using reply = json_text;
  std::uint64_t turn = 0;
};

/// Is answered as soon as there is an event. A subscriber asks again when it has handled the reply,
/// so a slow one needs no queue.
struct read_events {
  using reply = std::vector<transports::stored_event>;
  std::uint64_t after = 0;
};

/// Gives the last events before that one, or with 0 the chat's last, without previews. The
/// reply is empty only if there are none.
struct read_earlier {
  using reply = std::vector<transports::stored_event>;
  std::uint64_t before = 0;
};

/// Gives what a subscriber cannot tell from the last events: see `protocol::write_chat_status`.
struct read_status {
  using reply = json_text;
};

/// Cancels one prompt that waits for its turn.
struct unqueue {
  std::uint64_t turn = 0;
};

/// Is answered once the chat has no engine process. Fails with `usage` during a turn.
struct stop_engine {};

struct fork {
  using reply = chat_info;
};

struct answer {
  std::string request;
  chat_answer answer;
};

/// These two are answered when the turns that were sent so far have ended.
struct cancel {};
struct await_idle {};

struct remove {};

struct configure {
  using reply = chat_info;
  chat_changes changes;
};

struct list_checkpoints {
  using reply = chat_checkpoints;
};

struct diff {
  using reply = chat_diff;
  std::uint64_t turn = 0;
};

struct restore {
  using reply = restore_plan;
  restore_options how;
};

}  // namespace chat_op

/// A gateway token that has `allow`. It reaches only the chats that a token of its name started.
struct restricted_token {
  /// The token's name. Empty for any other client.
  std::string owner;
  /// The token's patterns, in the form of a chat's `allow`.
  std::vector<std::string> allow;
};

/// A request to a chat manager, which may be in another process.
struct chat_command {
  std::string chat;
  std::variant<chat_op::describe, chat_op::start, chat_op::list, chat_op::models, chat_op::login,
               chat_op::send_prompt, chat_op::await_turn, chat_op::read_events, chat_op::fork,
               chat_op::answer, chat_op::cancel, chat_op::remove, chat_op::drain,
               chat_op::await_idle, chat_op::configure, chat_op::list_checkpoints, chat_op::diff,
               chat_op::restore, chat_op::list_rules, chat_op::forget_rule, chat_op::await_change,
               chat_op::read_earlier, chat_op::read_status, chat_op::unqueue, chat_op::stop_engine>
      what;
  chat_origin from;
  /// If set, the chats of other projects look as if they did not exist.
  bool is_project_only = false;
  restricted_token limited;
  /// The sender's own number for the request, for `withdraw_command`.
  std::uint64_t id = 0;

  /// The cluster node that the operation's options name, if any.
  std::string node() const {
    return std::visit(
        [](const auto& operation) {
          if constexpr (requires { operation.options; }) return operation.options.node;
          return std::string{};
        },
        what);
  }
};

/// The sender no longer waits for that command, which is then answered with `cancelled`. What the
/// command has begun goes on.
struct withdraw_command {
  std::string chat;
  std::uint64_t id = 0;
};

/// Holds the `reply` of any operation.
using chat_value =
    std::variant<std::monostate, chat_info, std::vector<chat_info>, std::vector<model_info>,
                 login_command, std::uint64_t, json_text, std::vector<transports::stored_event>,
                 chat_checkpoints, chat_diff, restore_plan, std::vector<permission_rule>>;
using chat_outcome = result<chat_value>;

template <class T>
chat_outcome as_outcome(result<T> found) {
  return found ? chat_outcome{chat_value{std::move(*found)}} : found.error();
}

inline chat_outcome as_outcome(const result<void>& done) {
  return done ? chat_outcome{} : done.error();
}

}  // namespace troupe::actors
