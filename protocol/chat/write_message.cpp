#include <array>
#include <charconv>
#include <cmath>

#include <troupe/chat_message.hpp>

#include "protocol/chat/message_json.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::protocol {
namespace {

std::string_view spelled(bool value) {
  return value ? "true" : "false";
}

std::string string_or_null(const std::string& text) {
  return text.empty() ? "null" : protocol::json_string(text);
}

std::string string_or_nothing(const std::string& text) {
  return text.empty() ? "" : protocol::json_string(text);
}

std::string_view object_or_empty(const json_text& value) {
  return value.empty() ? "{}" : value.text();
}

template <class Items, class Write>
std::string write_array(const Items& items, Write write) {
  std::string out = "[";
  for (const auto& item : items) {
    if (out.size() > 1) out += ',';
    out += write(item);
  }
  return out + ']';
}

object_writer typed(std::string_view type) {
  object_writer out;
  out.string("type", type);
  return out;
}

std::string block_json(const text_block& block) {
  return typed("text").string("text", block.text).str();
}

std::string block_json(const thinking_block& block) {
  return typed("thinking")
      .string("thinking", block.text)
      .string("signature", block.signature)
      .str();
}

std::string block_json(const tool_use_block& block) {
  return typed("tool_use")
      .string("id", block.id)
      .string("name", block.name)
      .raw("input", object_or_empty(block.input))
      .str();
}

std::string block_json(const tool_result_block& block) {
  auto out = typed("tool_result");
  out.string("tool_use_id", block.tool_use_id);
  if (block.attachments.empty()) {
    out.string("content", block.text);
  } else {
    std::vector<content_block> content;
    if (!block.text.empty()) content.emplace_back(text_block{block.text});
    content.insert(content.end(), block.attachments.begin(), block.attachments.end());
    out.raw("content", write_content(content));
  }
  return out.raw("is_error", spelled(block.is_error)).str();
}

std::string block_json(const json_text& block) {
  return std::string{object_or_empty(block)};
}

object_writer write_body(const system_message& body) {
  auto out = typed("system");
  out.string("subtype", body.subtype);
  for (const auto& [key, value] : json_view{body.fields}.members())
    if (!is_envelope_field(key)) out.raw(string_of(key), value.text());
  return out;
}

object_writer write_body(const assistant_message& body) {
  const auto message = typed("message")
                           .string("id", body.id)
                           .string("role", "assistant")
                           .string("model", body.model)
                           .raw("content", write_content(body.content))
                           .raw("stop_reason", string_or_null(body.stop_reason))
                           .raw("usage", write_usage(body.usage))
                           .str();
  return typed("assistant").raw("message", message).raw("error", string_or_nothing(body.error));
}

object_writer write_body(const user_message& body) {
  return typed("user").raw(
      "message",
      object_writer{}.string("role", "user").raw("content", write_content(body.content)).str());
}

object_writer write_body(const stream_event& body) {
  if (body.kind == stream_kind::other)
    return typed("stream_event").raw("event", object_or_empty(body.event));
  const std::string field = body.kind == stream_kind::text ? "text" : "thinking";
  const auto event = typed("content_block_delta")
                         .integer("index", body.index)
                         .raw("delta", typed(field + "_delta").string(field, body.delta).str())
                         .str();
  return typed("stream_event").raw("event", event);
}

object_writer write_body(const turn_result& body) {
  auto out = typed("result");
  out.string("subtype", body.subtype)
      .raw("is_error", spelled(body.is_error))
      .string("result", body.text);
  if (body.is_error || !body.errors.empty())
    out.raw("errors", write_array(body.errors, protocol::json_string));
  if (body.is_error) out.string("error_code", to_string(body.code));
  return out.raw("stop_reason", string_or_null(body.stop_reason))
      .raw("usage", write_usage(body.usage))
      .raw("total_cost_usd", body.cost_known ? write_cost(body.cost_usd) : "null")
      .raw("least_cost_usd", body.cost_known || body.cost_usd == 0 ? "" : write_cost(body.cost_usd))
      .integer("duration_ms", std::max<std::int64_t>(body.duration.count(), 0))
      .integer("duration_api_ms", std::max<std::int64_t>(body.api_duration.count(), 0))
      .raw("num_turns", std::to_string(body.steps));
}

object_writer write_body(const chat_request& body) {
  const auto request = object_writer{}
                           .string("subtype", "can_use_tool")
                           .string("tool_name", body.tool_name)
                           .raw("tool_use_id", string_or_nothing(body.tool_use_id))
                           .raw("input", object_or_empty(body.input))
                           .raw("decision_reason", string_or_nothing(body.reason))
                           .str();
  return typed("control_request").string("request_id", body.id).raw("request", request);
}

object_writer write_body(const request_closed& body) {
  return typed("control_cancel_request")
      .string("request_id", body.id)
      .raw("allowed", body.allowed ? spelled(*body.allowed) : "");
}

}  // namespace

std::string write_cost(double dollars) {
  std::array<char, 32> digits{};
  const auto shown = std::isfinite(dollars) && dollars > 0 ? dollars : 0;
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), shown).ptr};
}

std::string write_block(const content_block& block) {
  return std::visit([](const auto& held) { return block_json(held); }, block);
}

std::string write_content(const std::vector<content_block>& content) {
  return write_array(content, write_block);
}

std::string write_usage(const token_usage& usage) {
  return object_writer{}
      .raw("input_tokens", std::to_string(usage.input))
      .raw("output_tokens", std::to_string(usage.output))
      .raw("cache_creation_input_tokens", std::to_string(usage.cache_write))
      .raw("cache_read_input_tokens", std::to_string(usage.cache_read))
      .str();
}

}  // namespace troupe::protocol

troupe::json_text troupe::to_json(const chat_message& message) {
  return std::visit([](const auto& body) { return protocol::write_body(body); }, message.body)
      .raw("parent_tool_use_id", protocol::string_or_null(message.parent_tool_use_id))
      .string("session_id", message.session_id)
      .raw("uuid", protocol::string_or_nothing(message.uuid))
      .raw("author", protocol::string_or_nothing(message.author))
      .finish();
}
