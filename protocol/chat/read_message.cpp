#include <troupe/chat_message.hpp>

#include "protocol/chat/elicitation.hpp"
#include "protocol/chat/field_types.hpp"
#include "protocol/chat/message_json.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

/// A copy, so that a small value does not keep a long line alive.
json_text copy_of(json_view value) {
  return value.empty() ? json_text{} : unchecked_json(std::string{value.text()});
}

tool_result_block read_tool_result(json_view block) {
  const auto content = block["content"];
  tool_result_block result{string_of(block["tool_use_id"]), string_of(content),
                           block["is_error"].is_true()};
  for (const auto& [_, piece] : content.elements()) {
    if (piece["type"].is("text"))
      result.text.append(result.text.empty() ? "" : "\n").append(string_of(piece["text"]));
    else
      result.attachments.push_back(copy_of(piece));
  }
  return result;
}

content_block read_block(json_view block) {
  const auto type = block["type"];
  if (type.is("text")) return text_block{string_of(block["text"])};
  if (type.is("thinking"))
    return thinking_block{string_of(block["thinking"]), string_of(block["signature"])};
  if (type.is("tool_use"))
    return tool_use_block{string_of(block["id"]), string_of(block["name"]),
                          copy_of(block["input"])};
  if (type.is("tool_result")) return read_tool_result(block);
  return copy_of(block);
}

system_message read_system(json_view message) {
  object_writer fields;
  for (const auto& [key, value] : message.members())
    if (!is_envelope_field(key)) fields.raw(string_of(key), value.text());
  auto text = fields.finish();
  return {string_of(message["subtype"]), text.text() == "{}" ? json_text{} : std::move(text)};
}

assistant_message read_assistant(json_view message) {
  const auto inner = message["message"];
  return {.content = read_content(inner["content"]),
          .id = string_of(inner["id"]),
          .model = string_of(inner["model"]),
          .stop_reason = string_of(inner["stop_reason"]),
          .usage = read_usage(inner["usage"]),
          .error = string_of(message["error"])};
}

stream_event read_stream_event(json_view event) {
  const auto delta = event["delta"];
  const auto index = static_cast<std::uint32_t>(count_of(event["index"]));
  if (delta["type"].is("text_delta")) return {stream_kind::text, string_of(delta["text"]), index};
  if (delta["type"].is("thinking_delta"))
    return {stream_kind::thinking, string_of(delta["thinking"]), index};
  return {.kind = stream_kind::other, .event = copy_of(event)};
}

errc read_error_code(json_view name) {
  for (int code = 0; code <= static_cast<int>(errc::state_lost); ++code)
    if (name.is(to_string(static_cast<errc>(code)))) return static_cast<errc>(code);
  return errc::server_error;
}

turn_result read_result(json_view message) {
  const auto cost = message["total_cost_usd"].number();
  turn_result result{
      .is_error = message["is_error"].is_true(),
      .subtype = string_of(message["subtype"]),
      .text = string_of(message["result"]),
      .code = read_error_code(message["error_code"]),
      .stop_reason = string_of(message["stop_reason"]),
      .usage = read_usage(message["usage"]),
      .cost_usd = cost.value_or(message["least_cost_usd"].number().value_or(0)),
      .duration = std::chrono::milliseconds(count_of(message["duration_ms"])),
      .api_duration = std::chrono::milliseconds(count_of(message["duration_api_ms"])),
      .steps = count_of(message["num_turns"]),
      .cost_known = cost.has_value() && check_field_types(message).has_value()};
  for (const auto& [_, text] : message["errors"].elements())
    result.errors.push_back(string_of(text));
  return result;
}

chat_request read_request(json_view message) {
  const auto inner = message["request"];
  chat_request request{.id = string_of(message["request_id"]),
                       .tool_name = string_of(inner["tool_name"]),
                       .tool_use_id = string_of(inner["tool_use_id"]),
                       .input = copy_of(inner["input"]),
                       .reason = string_of(inner["decision_reason"])};
  if (request.tool_name == "AskUserQuestion") request.questions = read_questions(request.input);
  if (request.tool_name == elicitation_tool_name)
    request.questions = elicitation_questions(request.input);
  return request;
}

}  // namespace

result<chat_message> read_message(json_view text) {
  chat_message message{.session_id = string_of(text["session_id"]),
                       .parent_tool_use_id = string_of(text["parent_tool_use_id"]),
                       .uuid = string_of(text["uuid"])};
  const auto type = string_of(text["type"]);
  if (type == "stream_event")
    message.body = read_stream_event(text["event"]);
  else if (type == "assistant")
    message.body = read_assistant(text);
  else if (type == "user")
    message.body = user_message{read_content(text["message"]["content"])};
  else if (type == "system")
    message.body = read_system(text);
  else if (type == "result")
    message.body = read_result(text);
  else if (type == "control_request" && text["request"]["subtype"].is("can_use_tool"))
    message.body = read_request(text);
  else if (type == "control_cancel_request")
    message.body = request_closed{string_of(text["request_id"]), text["allowed"].boolean()};
  else
    return error{errc::usage, "not a chat message: its type is \"" + escape_line(type) + '"'};
  return message;
}

bool is_envelope_field(json_view key) {
  return key.is("type") || key.is("subtype") || key.is("session_id") ||
         key.is("parent_tool_use_id") || key.is("uuid") || key.is("author");
}

std::vector<content_block> read_content(json_view content) {
  if (content.is_string()) return {text_block{string_of(content)}};
  std::vector<content_block> blocks;
  for (const auto& [_, block] : content.elements()) blocks.push_back(read_block(block));
  return blocks;
}

token_usage read_usage(json_view usage) {
  return {count_of(usage["input_tokens"]), count_of(usage["output_tokens"]),
          count_of(usage["cache_creation_input_tokens"]),
          count_of(usage["cache_read_input_tokens"])};
}

std::vector<chat_question> read_questions(json_view input) {
  std::vector<chat_question> questions;
  for (const auto& [_, asked] : input["questions"].elements()) {
    chat_question question{.text = string_of(asked["question"]),
                           .header = string_of(asked["header"]),
                           .multiple = asked["multiSelect"].is_true()};
    for (const auto& option : asked["options"].elements())
      question.choices.push_back(
          {string_of(option.value["label"]), string_of(option.value["description"])});
    questions.push_back(std::move(question));
  }
  return questions;
}

}  // namespace troupe::protocol

troupe::result<troupe::chat_message> troupe::parse_chat_message(const json_text& text) {
  auto message = protocol::read_message(text);
  if (message) message->author = protocol::string_of(protocol::json_view{text}["author"]);
  if (message && std::holds_alternative<turn_result>(message->body))
    if (const auto typed = protocol::check_field_types(text); !typed) return typed.error();
  return message;
}
