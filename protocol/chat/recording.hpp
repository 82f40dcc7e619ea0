#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <troupe/json_text.hpp>
#include <troupe/result.hpp>

namespace troupe::protocol {

/// What an engine wrote, as read from a file.
struct recording {
  /// An empty event marks where the engine's process ended.
  std::vector<json_text> events;
  /// The MCP servers that were added to OpenCode during the recording.
  std::vector<std::string> mcp_servers;
  std::vector<std::string> warnings;
};

/// Reads one JSON object a line: an event, also as a line of an event stream, or `{t,dir,data}`
/// with events where `dir` is `recv`. Fails with `usage` and the line's number on anything else,
/// or on a field of the wrong type. A last line that was cut short gives a warning.
result<recording> read_recording(std::string_view text);

}  // namespace troupe::protocol
