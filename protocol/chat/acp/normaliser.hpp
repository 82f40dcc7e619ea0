#pragma once

#include <map>
#include <string>
#include <vector>

#include <troupe/chat.hpp>

#include "protocol/json/view.hpp"

namespace troupe::protocol {

/// Turns what an agent sends in version 1 of the Agent Client Protocol into chat messages, for a
/// `turn_sanitizer`. Tools get Claude Code's names and inputs as far as their kind tells them.
class acp_normaliser {
 public:
  /// `servers` are the names of the chat's MCP servers. The cost of a resumed conversation's first
  /// turn is unknown, because an agent reports only a running total.
  acp_normaliser(std::vector<std::string> servers, bool is_resumed)
      : servers_(std::move(servers)), has_start_cost_(!is_resumed) {}

  /// Takes the `update` of a `session/update`.
  std::vector<chat_message> on_update(json_view update);

  /// Takes the `toolCall` of a `session/request_permission`. The last message is the request.
  std::vector<chat_message> on_permission(std::string id, json_view tool_call);

  /// Takes the response to `session/prompt`. The last message is the result.
  std::vector<chat_message> on_response(json_view response);

 private:
  using messages = std::vector<chat_message>;

  /// An update carries only the fields that have changed.
  struct call {
    std::map<std::string, std::string> fields;
    std::string first_title;
    bool is_announced = false;
    bool is_codex_mcp_call = false;

    json_view operator[](const std::string& key) const;
  };

  call& merge(json_view update);
  tool_use_block use_of(const call& known) const;
  void on_call(json_view update, messages& out);
  void on_chunk(stream_kind kind, json_view content, messages& out);
  void on_plan(json_view entries, messages& out);
  void announce(call& known, messages& out);
  void end_text(messages& out);
  void add_block(content_block block, messages& out);

  const std::vector<std::string> servers_;
  std::map<std::string, call> calls_;
  stream_kind streaming_ = stream_kind::other;
  std::string streamed_;
  std::uint64_t blocks_ = 0;
  bool has_start_cost_;
  double start_cost_ = 0;
  std::optional<double> total_cost_;
};

/// Reads the `error` of a response.
error acp_error(json_view failure);

/// The `prompt` of `session/prompt`.
std::string acp_prompt(const chat_prompt& prompt);

}  // namespace troupe::protocol
