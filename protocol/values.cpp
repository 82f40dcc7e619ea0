// What the public value types do by themselves.

#include <array>

#include <troupe/status.hpp>
#include <troupe/tool.hpp>

#include "protocol/json/view.hpp"
#include "protocol/tools/content.hpp"

namespace troupe {

std::string_view to_string(errc code) {
  constexpr std::array names{"server_error",    "limit",          "cancelled",    "usage",
                             "config",          "unknown_server", "unknown_tool", "server_removed",
                             "server_disabled", "untrusted",      "needs_auth",   "denied",
                             "unreachable",     "suspended",      "timeout",      "connection_lost",
                             "unknown_chat",    "state_lost"};
  return names.at(static_cast<std::size_t>(code));
}

std::string_view to_string(delivery value) {
  return value == delivery::not_sent ? "not_sent" : "may_have_run";
}

std::string_view to_string(transport_kind kind) {
  constexpr std::array names{"stdio", "http", "sse", "in-process"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view to_string(server_status status) {
  constexpr std::array names{"disabled",     "untrusted",  "idle",   "connecting", "connected",
                             "reconnecting", "needs-auth", "failed", "suspended",  "removed"};
  return names.at(static_cast<std::size_t>(status));
}

std::string tool::title() const {
  const protocol::json_view whole{definition};
  for (const auto given : {whole["title"], whole["annotations"]["title"]})
    if (auto text = given.string(); text && !text->empty()) return std::move(*text);
  return own_name;
}

tool_annotations tool::annotations() const {
  const auto hints = protocol::json_view{definition}["annotations"];
  const bool read_only = hints["readOnlyHint"].is_true();
  return {read_only, !read_only && hints["destructiveHint"].boolean().value_or(true),
          read_only || hints["idempotentHint"].is_true(),
          hints["openWorldHint"].boolean().value_or(true)};
}

json_text tool::output_schema() const {
  const auto schema = protocol::json_view{definition}["outputSchema"];
  return schema.is_object() ? protocol::slice(definition, schema) : json_text{};
}

bool tool_result::is_error() const {
  return protocol::json_view{raw}["isError"].is_true();
}

std::string tool_result::text() const {
  return protocol::text_for_model(raw);
}

std::vector<json_text> tool_result::content() const {
  std::vector<json_text> blocks;
  for (const auto& block : protocol::json_view{raw}["content"].elements())
    blocks.push_back(protocol::slice(raw, block.value));
  return blocks;
}

std::vector<result_block> tool_result::blocks() const {
  std::vector<result_block> typed;
  for (auto& block : content()) typed.push_back(protocol::read_result_block(std::move(block)));
  return typed;
}

json_text tool_result::structured() const {
  return protocol::slice(raw, protocol::json_view{raw}["structuredContent"]);
}

}  // namespace troupe
