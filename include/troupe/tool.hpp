#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <troupe/json_text.hpp>

namespace troupe {

/// What a server says of a tool, with MCP's cautious defaults for what it leaves out. These are
/// hints: trust them only as far as you trust the server.
struct tool_annotations {
  bool read_only = false;
  /// Whether it may change or delete what exists. Never for a read-only tool.
  bool destructive = true;
  /// Whether a repeated call has no further effect. Always for a read-only tool.
  bool idempotent = false;
  /// Whether it deals with the outside world, as a web search does.
  bool open_world = true;

  bool operator==(const tool_annotations&) const = default;
};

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

  /// For people: its `title`, or else that of its annotations, or else `own_name`.
  std::string title() const;
  tool_annotations annotations() const;
  /// The JSON Schema of its structured content; empty if it has none.
  json_text output_schema() const;

  bool operator==(const tool&) const = default;
};

/// Names a tool by its server and that server's own name for it.
struct tool_id {
  std::string server;
  std::string own_name;
};

/// `resource` is an embedded one, and `other` a kind that this release does not know.
enum class content_kind : std::uint8_t { text, image, audio, resource_link, resource, other };

/// Whom a block is for, and how much it matters.
struct content_annotations {
  /// Both hold unless the block names its audience.
  bool for_user = true;
  bool for_assistant = true;
  /// From 0, optional, to 1, essential.
  std::optional<double> priority;
  /// In ISO 8601, or empty.
  std::string last_modified;
};

/// One block of a result. What its kind does not have is empty.
struct result_block {
  content_kind kind = content_kind::other;
  /// Of a text block or a text resource.
  std::string text;
  /// The decoded bytes of an image, audio or a binary resource. Empty if they were not base64.
  std::string bytes;
  std::string mime_type;
  /// Of a link or a resource.
  std::string uri;
  /// Of a link.
  std::string name;
  std::string description;
  content_annotations annotations;
  /// The block as the server sent it.
  json_text raw;
};

/// What a tool answered. A tool that reports its own failure still gives a result.
struct tool_result {
  /// The MCP result as the server sent it.
  json_text raw;

  /// The result's `isError`.
  bool is_error() const;
  /// For a model: a line or more for each text block, embedded resource and link, and then the
  /// structured content if there was no text. Images and audio are only in `blocks`.
  std::string text() const;
  /// Every block of `content`: text, images, resources and so on.
  std::vector<json_text> content() const;
  /// The same blocks, taken apart.
  std::vector<result_block> blocks() const;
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
