#pragma once

#include <optional>
#include <string>
#include <vector>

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
  /// The JSON Schema of its arguments, always an object.
  json_text input_schema;
  /// The whole definition as the server sent it.
  json_text definition;

  bool operator==(const tool&) const = default;
};

/// Names a tool by its server and that server's own name for it.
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
  /// For a model: a line or more for each text block, embedded resource and link, and then the
  /// structured content if there was no text. Images and audio are only in `content`.
  std::string text() const;
  /// Every block of `content`: text, images, resources and so on.
  std::vector<json_text> content() const;
  /// The result's `structuredContent`; empty if it has none.
  json_text structured() const;
};

/// How far a call has come, in units that its server chose.
struct progress {
  double done = 0;
  /// Unset if the server does not know.
  std::optional<double> total;
  std::string message;
  /// In `call_options::on_progress`: the `id` of that call.
  std::string call_id;
};

/// What a server wants a model to know about it.
struct server_instructions {
  std::string server;
  std::string text;

  bool operator==(const server_instructions&) const = default;
};

}  // namespace troupe
