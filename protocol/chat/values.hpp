#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include <troupe/chat_message.hpp>

#include "protocol/json/view.hpp"

namespace troupe::protocol {

inline constexpr std::string_view default_subagent_type = "general-purpose";

/// The `tool_name` of a request that carries an MCP server's question.
inline constexpr std::string_view elicitation_tool_name = "Elicitation";

/// The only key in the input of a call whose agent has told just a title.
inline constexpr auto title_only_key = "_title";

/// Empty for anything but a string.
inline std::string string_of(json_view value) {
  return value.string().value_or("");
}

/// Zero for anything but a positive number. Capped so that sums cannot overflow.
inline std::uint64_t count_of(json_view value) {
  return static_cast<std::uint64_t>(std::clamp(value.number().value_or(0), 0.0, 1e15));
}

inline void add_usage(token_usage& sum, const token_usage& more) {
  sum.input += more.input;
  sum.output += more.output;
  sum.cache_write += more.cache_write;
  sum.cache_read += more.cache_read;
}

/// A notice of Troupe's own.
inline chat_message notice(std::string subtype, json_text fields, std::string author = {}) {
  return {.body = system_message{std::move(subtype), std::move(fields)},
          .author = std::move(author)};
}

inline void mark_failed(turn_result& result, const error& reason) {
  result.is_error = true;
  result.subtype = "error_during_execution";
  result.errors = {reason.message};
  result.code = reason.code;
}

}  // namespace troupe::protocol
