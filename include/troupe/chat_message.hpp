#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <troupe/json_text.hpp>
#include <troupe/result.hpp>

namespace troupe {

/// Counts of tokens.
struct token_usage {
  /// Without those that were written to the cache or read from it.
  std::uint64_t input = 0;
  std::uint64_t output = 0;
  std::uint64_t cache_write = 0;
  std::uint64_t cache_read = 0;

  bool operator==(const token_usage&) const = default;
};

/// What the user or the model said.
struct text_block {
  std::string text;

  bool operator==(const text_block&) const = default;
};

/// The model's reasoning, with the provider's signature if it gave one.
struct thinking_block {
  std::string text;
  std::string signature;

  bool operator==(const thinking_block&) const = default;
};

/// A call. It comes once, with its whole input, and gets exactly one `tool_result_block`.
struct tool_use_block {
  std::string id;
  /// As Claude Code names it: `Bash`, `Agent`, `mcp__server__tool`.
  std::string name;
  json_text input;

  bool operator==(const tool_use_block&) const = default;
};

/// How a call ended. One that was aborted has `is_error`.
struct tool_result_block {
  std::string tool_use_id;
  std::string text;
  bool is_error = false;
  /// Blocks other than text, such as images.
  std::vector<json_text> attachments;

  bool operator==(const tool_result_block&) const = default;
};

/// A block of any other type, such as an image or a document, is kept as JSON.
using content_block =
    std::variant<text_block, thinking_block, tool_use_block, tool_result_block, json_text>;

/// What the engine says about itself.
struct system_message {
  /// Such as `init` or `api_retry`.
  std::string subtype;
  /// An object with the remaining fields, or nothing.
  json_text fields;

  bool operator==(const system_message&) const = default;
};

/// A piece of one reply of the model. The pieces share an id.
struct assistant_message {
  std::vector<content_block> content;
  std::string id;
  std::string model;
  /// Empty if it is not known yet.
  std::string stop_reason;
  /// Of the reply so far. Only `turn_result` has the totals.
  token_usage usage;
  /// Set if the text is a provider's error rather than the model's: `authentication_failed`.
  std::string error;

  bool operator==(const assistant_message&) const = default;
};

/// A prompt, or the results of tools.
struct user_message {
  std::vector<content_block> content;

  bool operator==(const user_message&) const = default;
};

/// What a `stream_event` adds to.
enum class stream_kind : std::uint8_t { text, thinking, other };

/// A preview of an assistant message, which follows in full.
struct stream_event {
  stream_kind kind = stream_kind::text;
  /// What is added to the text or the thinking, and the place of that block in the reply.
  std::string delta;
  std::uint32_t index = 0;
  /// For `other`: the Anthropic stream event, such as `message_start`.
  json_text event;

  bool operator==(const stream_event&) const = default;
};

/// The last message of a turn. Its figures cover that turn, sub-agents included.
struct turn_result {
  bool is_error = false;
  /// `success`, `error_during_execution` or another of the SDK's `error_` subtypes.
  std::string subtype = "success";
  /// The model's last text.
  std::string text;
  std::vector<std::string> errors;
  /// With `is_error`: for example `cancelled` or `needs_auth`.
  errc code = errc::server_error;
  std::string stop_reason;
  token_usage usage;
  double cost_usd = 0;
  std::chrono::milliseconds duration{0};
  /// Zero if the engine does not tell.
  std::chrono::milliseconds api_duration{0};
  /// The main agent's round trips to the model.
  std::uint64_t steps = 0;
  /// False if the engine did not tell all of `usage` and `cost_usd`. They are then lower bounds.
  bool cost_known = true;

  bool operator==(const turn_result&) const = default;
};

/// One answer that a question offers.
struct chat_choice {
  std::string label;
  std::string description;

  bool operator==(const chat_choice&) const = default;
};

/// A question for the user.
struct chat_question {
  std::string text;
  /// A word or two to show above it.
  std::string header;
  std::vector<chat_choice> choices;
  /// Whether several choices may be taken.
  bool multiple = false;

  bool operator==(const chat_question&) const = default;
};

/// The engine waits for permission to use a tool, or for answers to questions.
struct chat_request {
  std::string id;
  std::string tool_name;
  /// Empty if it is about no particular call.
  std::string tool_use_id;
  json_text input;
  /// Read from the input of `AskUserQuestion`.
  std::vector<chat_question> questions;
  /// Why the engine asks, if it says.
  std::string reason;

  bool operator==(const chat_request&) const = default;
};

/// A request was answered or withdrawn.
struct request_closed {
  std::string id;
  /// What the message's `author` answered. Unset if it has no author.
  std::optional<bool> allowed;

  bool operator==(const request_closed&) const = default;
};

/// One message of the Claude Agent SDK, whichever the engine. `body` may gain alternatives, so give
/// a visitor a generic case.
struct chat_message {
  /// The top-level session, also in a sub-agent's messages.
  std::string session_id;
  /// In a sub-agent's messages, the `Agent` call that started it.
  std::string parent_tool_use_id;
  std::variant<system_message, assistant_message, user_message, stream_event, turn_result,
               chat_request, request_closed>
      body;
  std::string uuid;
  /// The person at `troupe web` who sent this prompt, gave this answer or made this change.
  std::string author;

  bool operator==(const chat_message&) const = default;
};

/// As the Claude Agent SDK writes it.
json_text to_json(const chat_message& message);

/// The reverse. Ignores unknown fields, and fails with `usage` on an unknown type, or on a result
/// with a field of the wrong type.
result<chat_message> parse_chat_message(const json_text& text);

}  // namespace troupe
