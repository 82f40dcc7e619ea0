#pragma once

// What can be asked of a chat desk, and the answer to each.

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include <troupe/chat.hpp>

#include "transports/chat/transcripts.hpp"

namespace troupe::actors {

/// Where a client is.
struct chat_origin {
  std::string project;
  /// Only for the daemon, which runs an engine as the client would have.
  string_map environment;
  std::optional<std::vector<std::string>> imports;
};

namespace chat_op {

// The desk answers these.
/// `chat_info`
struct start {
  chat_options options;
};
/// `chat_info`, for any beginning of an id.
struct describe {};
/// `std::vector<chat_info>`
struct list {};
/// `std::vector<model_info>`
struct models {
  chat_options options;
};
/// `login_command`
struct login {
  chat_options options;
};
/// `std::vector<chat_info>` with the ids of the open chats. From now on, prompts are refused.
struct drain {};
/// None. The client no longer waits for the request with this ticket.
struct withdraw {};

// The chat's stream answers these.
/// The turn's number.
struct send_prompt {
  chat_prompt prompt;
};
/// The turn's result, as `json_text`.
struct await_turn {
  std::uint64_t turn = 0;
};
/// `std::vector<stored_event>`, as soon as there is one. A subscriber asks again and again, so a
/// slow one costs nothing.
struct read_events {
  std::uint64_t after = 0;
};
/// The new chat's `chat_info`.
struct fork {};
/// Nothing, each.
struct answer {
  std::string request;
  chat_answer answer;
};
struct cancel {};
/// Once the turns so far have ended.
struct await_idle {};
struct remove {};

}  // namespace chat_op

/// The holder of a token with `allow`, who reaches only the chats that such a token has started.
struct restricted_token {
  /// Empty for any other client.
  std::string owner;
  /// The token's patterns, as a chat's `allow`.
  std::vector<std::string> allow;
};

struct chat_command {
  std::string chat;
  std::variant<chat_op::describe, chat_op::start, chat_op::list, chat_op::models, chat_op::login,
               chat_op::withdraw, chat_op::send_prompt, chat_op::await_turn, chat_op::read_events,
               chat_op::fork, chat_op::answer, chat_op::cancel, chat_op::remove, chat_op::drain,
               chat_op::await_idle>
      what;
  chat_origin from;
  /// Whether the chats of other projects look like none.
  bool is_project_only = false;
  restricted_token limited;
};

using chat_value =
    std::variant<std::monostate, chat_info, std::vector<chat_info>, std::vector<model_info>,
                 login_command, std::uint64_t, json_text, std::vector<transports::stored_event>>;
using chat_outcome = result<chat_value>;

template <class T>
chat_outcome as_outcome(result<T> found) {
  return found ? chat_outcome{chat_value{std::move(*found)}} : found.error();
}

}  // namespace troupe::actors
