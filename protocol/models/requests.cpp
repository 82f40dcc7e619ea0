// Writes the parts of a request to a model: its tools, and the messages with their results.

#include <nlohmann/json.hpp>
#include <troupe/models.hpp>

#include "protocol/models/names.hpp"
#include "protocol/models/outcome.hpp"
#include "protocol/models/schema_repair.hpp"

namespace troupe {
namespace {

using protocol::outcome_for_model;

json function_definition(const tool& offered, const char* schema_key,
                         protocol::provider_set provider) {
  json definition{{"name", protocol::tool_name_for_model(offered.name)}};
  if (!offered.description.empty()) definition["description"] = offered.description;
  auto schema = protocol::repair_schema(offered.input_schema, provider).schema.value();
  // It would only cost tokens: each provider reads a schema in its own dialect.
  schema.erase("$schema");
  definition[schema_key] = std::move(schema);
  return definition;
}

json tool_definition(model_api api, const tool& offered) {
  if (api == model_api::anthropic)
    return function_definition(offered, "input_schema", protocol::provider::anthropic);
  if (api == model_api::gemini)
    return function_definition(offered, "parametersJsonSchema", protocol::provider::gemini);
  auto function = function_definition(offered, "parameters", protocol::provider::openai);
  if (api == model_api::openai_chat) return {{"type", "function"}, {"function", function}};
  // In strict mode the model has to fill in every optional argument.
  function.update({{"type", "function"}, {"strict", false}});
  return function;
}

std::string data_url(const protocol::model_image& image) {
  return "data:" + std::string{image.media_type} + ";base64," + image.data;
}

json text_part(const char* type, const std::string& text) {
  return {{"type", type}, {"text", text}};
}

/// OpenAI's formats have no field for a failure.
std::string marked_text(const outcome_for_model& told) {
  return told.is_error ? "Error: " + told.text : told.text;
}

json anthropic_result(const model_call& call, const outcome_for_model& told) {
  auto content = json::array({text_part("text", told.text)});
  for (const auto& image : told.images)
    content.push_back(
        {{"type", "image"},
         {"source", {{"type", "base64"}, {"media_type", image.media_type}, {"data", image.data}}}});
  json block{{"type", "tool_result"}, {"tool_use_id", call.id}, {"content", std::move(content)}};
  if (told.is_error) block["is_error"] = true;
  return block;
}

/// A tool's message takes only text, so its images go into `user_parts`.
json chat_result(const model_call& call, const outcome_for_model& told, json& user_parts) {
  if (!told.images.empty())
    user_parts.push_back(text_part(
        "text", "These images are the output of the tool call " + call.id + ", not the user's:"));
  for (const auto& image : told.images)
    user_parts.push_back({{"type", "image_url"}, {"image_url", {{"url", data_url(image)}}}});
  return {{"role", "tool"}, {"tool_call_id", call.id}, {"content", marked_text(told)}};
}

json responses_result(const model_call& call, const outcome_for_model& told) {
  json output = marked_text(told);
  if (!told.images.empty()) output = json::array({text_part("input_text", marked_text(told))});
  for (const auto& image : told.images)
    output.push_back({{"type", "input_image"}, {"image_url", data_url(image)}});
  return {{"type", "function_call_output"}, {"call_id", call.id}, {"output", std::move(output)}};
}

json gemini_result(const model_call& call, const outcome_for_model& told) {
  json response{{"name", call.written_name.empty() ? call.name : call.written_name},
                {"response", {{told.is_error ? "error" : "output", told.text}}}};
  if (!call.id.empty()) response["id"] = call.id;
  for (const auto& image : told.images)
    response["parts"].push_back(
        {{"inlineData", {{"mimeType", image.media_type}, {"data", image.data}}}});
  return {{"functionResponse", std::move(response)}};
}

}  // namespace

json tool_definitions(model_api api, const std::vector<tool>& tools) {
  auto definitions = json::array();
  for (const auto& offered : tools) definitions.push_back(tool_definition(api, offered));
  if (api != model_api::gemini || tools.empty()) return definitions;
  return json::array({json{{"functionDeclarations", std::move(definitions)}}});
}

void append_turn(json& messages, const model_turn& turn, const result_limits& limits) {
  for (const auto& message : turn.messages) messages.push_back(message.value());
  // The parts of the one user message that ends the turn.
  auto parts = json::array();
  for (const auto& call : turn.calls) {
    const auto told = protocol::describe_outcome(turn.api, call, limits);
    switch (turn.api) {
      case model_api::anthropic:
        parts.push_back(anthropic_result(call, told));
        break;
      case model_api::openai_chat:
        messages.push_back(chat_result(call, told, parts));
        break;
      case model_api::openai_responses:
        messages.push_back(responses_result(call, told));
        break;
      case model_api::gemini:
        parts.push_back(gemini_result(call, told));
        break;
    }
  }
  if (!parts.empty())
    messages.push_back({{"role", "user"},
                        {turn.api == model_api::gemini ? "parts" : "content", std::move(parts)}});
}

}  // namespace troupe
