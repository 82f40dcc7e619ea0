#pragma once

#include <string>

#include <troupe/config.hpp>

/// Codex's `http_headers_helper` and Claude Code's `headersHelper`: a shell command that prints a
/// JSON object of further headers.
namespace troupe::configuration {

/// The command is kept in `server_config::headers` under this name, which HTTP does not allow for a
/// header. So it is masked, counts for trust and goes to a node together with the other headers.
constexpr auto headers_helper_key = ":helper";

/// The entry's command. Null if it has none, or if its format has no such field.
inline const std::string* headers_helper_of(const server_config& entry) {
  const auto found = entry.headers.find(headers_helper_key);
  const bool has_field =
      entry.imported_from == "codex" || entry.syntax == value_syntax::claude_code;
  return has_field && found != entry.headers.end() ? &found->second : nullptr;
}

}  // namespace troupe::configuration
