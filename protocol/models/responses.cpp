// Reads a model's response: its text, its tool calls, and what the next request must repeat.

#include <algorithm>

#include <nlohmann/json.hpp>
#include <troupe/models.hpp>

#include "protocol/json/writer.hpp"
#include "protocol/models/names.hpp"
#include "protocol/models/schema_repair.hpp"
#include "protocol/text/text.hpp"

namespace troupe {
namespace {

using protocol::json_view;

class turn_reader {
 public:
  turn_reader(model_api api, const json& response, const std::vector<tool>& tools)
      : text_(json_text::from(response)), response_(text_), tools_(tools) {
    turn_.api = api;
  }

  result<model_turn> read() && {
    if (read_body()) return std::move(turn_);
    const auto failure = response_["error"];
    auto reason = failure["message"].string().value_or(string_of(failure));
    if (reason.empty()) reason = string_of(response_["promptFeedback"]["blockReason"]);
    return error{errc::server_error,
                 reason.empty()
                     ? "the model's response is not in the format of its API"
                     : "the model's provider answered: " + protocol::escape_text(reason)};
  }

 private:
  static std::string string_of(json_view value) { return value.string().value_or(""); }

  static json_view first_of(json_view list) { return (*list.elements()).value; }

  bool read_body() {
    if (response_["error"].is_object()) return false;
    switch (turn_.api) {
      case model_api::anthropic:
        return read_anthropic();
      case model_api::openai_chat:
        return read_chat();
      case model_api::openai_responses:
        return read_responses();
      case model_api::gemini:
        return read_gemini();
    }
    return false;
  }

  bool read_anthropic() {
    const auto content = response_["content"];
    turn_.stop_reason = string_of(response_["stop_reason"]);
    bool ends_in_call = false;
    for (const auto& [key, block] : content.elements()) {
      if (block["type"].is("text")) turn_.text += string_of(block["text"]);
      ends_in_call = block["type"].is("tool_use");
      if (ends_in_call) add_call(block["id"], block["name"], block["input"]);
    }
    if (ends_in_call && turn_.stop_reason != "tool_use" && turn_.stop_reason != "end_turn" &&
        !turn_.stop_reason.empty())
      refuse_last_call();
    // An empty message is refused anywhere but at the end.
    if (!first_of(content).empty())
      turn_.messages.push_back(protocol::object_writer{}
                                   .string("role", "assistant")
                                   .raw("content", content.text())
                                   .finish());
    return content.is_array();
  }

  bool read_chat() {
    const auto choice = first_of(response_["choices"]);
    const auto message = choice["message"];
    turn_.stop_reason = string_of(choice["finish_reason"]);
    turn_.text = string_of(message["content"]) + string_of(message["refusal"]);
    for (const auto& [key, call] : message["tool_calls"].elements())
      if (const auto function = call["function"]; function.is_object())
        add_call(call["id"], function["name"], function["arguments"]);
    if (!turn_.calls.empty() &&
        (turn_.stop_reason == "length" || turn_.stop_reason == "content_filter"))
      refuse_last_call();
    // A request has no `annotations`, and is refused for an empty list of calls or an empty
    // message.
    const bool has_calls = !first_of(message["tool_calls"]).empty();
    protocol::object_writer repeated;
    for (const auto& [key, value] : message.members())
      if (!key.is("annotations") && (has_calls || !key.is("tool_calls")))
        repeated.raw(string_of(key),
                     key.is("content") && value.is_null() && !has_calls ? "\"\"" : value.text());
    turn_.messages.push_back(repeated.finish());
    return message.is_object();
  }

  bool read_responses() {
    const auto output = response_["output"];
    turn_.stop_reason =
        response_["incomplete_details"]["reason"].string().value_or(string_of(response_["status"]));
    for (const auto& [key, item] : output.elements()) {
      turn_.messages.push_back(protocol::slice(text_, item));
      if (item["type"].is("message"))
        for (const auto& [no_key, part] : item["content"].elements())
          turn_.text += string_of(part["text"]) + string_of(part["refusal"]);
      if (!item["type"].is("function_call")) continue;
      add_call(item["call_id"], item["name"], item["arguments"]);
      if (item["status"].is_string() && !item["status"].is("completed")) refuse_last_call();
    }
    return output.is_array();
  }

  bool read_gemini() {
    const auto candidate = first_of(response_["candidates"]);
    const auto parts = candidate["content"]["parts"];
    turn_.stop_reason = string_of(candidate["finishReason"]);
    for (const auto& [key, part] : parts.elements()) {
      if (!part["thought"].is_true()) turn_.text += string_of(part["text"]);
      if (const auto call = part["functionCall"]; call.is_object())
        add_call(call["id"], call["name"], call["args"]);
    }
    if (!first_of(parts).empty())
      turn_.messages.push_back(protocol::slice(text_, candidate["content"]));
    return candidate.is_object();
  }

  /// OpenAI writes the arguments as JSON in a string.
  result<json_text> read_arguments(json_view given) const {
    const auto written = given.string();
    if (given.empty() || given.is_null() || (written && protocol::trim(*written).empty()))
      return protocol::unchecked_json("{}");
    auto arguments = written ? json_text::parse(*written) : protocol::slice(text_, given);
    if (!arguments) return error{errc::usage, "bad arguments: " + arguments.error().message};
    if (!json_view{*arguments}.is_object())
      return error{errc::usage, "bad arguments: they must be a JSON object"};
    return arguments;
  }

  void add_call(json_view id, json_view name, json_view given) {
    auto& call = turn_.calls.emplace_back();
    call.id = string_of(id);
    call.name = call.written_name = string_of(name);
    auto arguments = read_arguments(given);
    const auto offered = std::ranges::find_if(tools_, [&](const tool& each) {
      return protocol::tool_name_for_model(each.name) == call.name;
    });
    if (offered != tools_.end()) call.name = offered->name;
    if (arguments && offered != tools_.end() && turn_.api == model_api::anthropic)
      arguments = protocol::restore_arguments(offered->input_schema, *arguments);
    if (arguments)
      call.arguments = *arguments;
    else
      refuse_last_call(arguments.error().message);
  }

  /// Arguments that were cut short can be valid JSON and yet mean something else.
  void refuse_last_call(
      const std::string& problem = "the response was cut off before this call was complete") {
    auto& call = turn_.calls.back();
    call.problem = problem;
    call.arguments = protocol::unchecked_json(protocol::json_string(problem));
  }

  json_text text_;
  json_view response_;
  const std::vector<tool>& tools_;
  model_turn turn_;
};

}  // namespace

result<model_turn> read_turn(model_api api, const json& response, const std::vector<tool>& tools) {
  if (!response.is_object())
    return error{errc::server_error, "the model's response is not a JSON object"};
  return turn_reader{api, response, tools}.read();
}

}  // namespace troupe
