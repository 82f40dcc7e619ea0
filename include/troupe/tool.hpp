#pragma once

#include <optional>
#include <string>

#include <troupe/json_text.hpp>

namespace troupe {

/// A tool in the catalog.
struct tool {
  /// Unique in the catalog and safe for any model: `mcp__server__tool`, at most 64 characters.
  std::string name;
  std::string server;
  /// The name that the server uses.
  std::string own_name;
  std::string description;
  json_text input_schema;
  /// The whole definition as the server sent it.
  json_text definition;

  bool operator==(const tool&) const = default;
};

/// A tool by its server and that server's own name for it.
struct tool_id {
  std::string server;
  std::string own_name;
};

/// What a tool answered. A tool that reports its own failure still gives a result.
struct tool_result {
  /// The MCP result as the server sent it.
  json_text raw;

  /// The result's `isError`.
  bool is_error() const;
  /// The text blocks, joined by line breaks.
  std::string text() const;
};

struct progress {
  double done = 0;
  std::optional<double> total;
  std::string message;
};

/// What a server wants a model to know about it.
struct server_instructions {
  std::string server;
  std::string text;

  bool operator==(const server_instructions&) const = default;
};

}  // namespace troupe
