#include "protocol/chat/elicitation.hpp"

#include "protocol/chat/values.hpp"
#include "protocol/json/array.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

constexpr auto no_value_label = "(leave empty)";

/// A choice's label is its value, and its description is its title.
std::vector<chat_choice> choices_of(json_view field) {
  if (field["type"].is("boolean")) return {{"yes"}, {"no"}};
  const auto item = field["type"].is("array") ? field["items"] : field;
  std::vector<chat_choice> choices;
  for (const auto& [index, value] : item["enum"].elements()) choices.push_back({string_of(value)});
  for (const auto* key : {"oneOf", "anyOf"})
    for (const auto& [index, option] : item[key].elements())
      choices.push_back({string_of(option["const"]), string_of(option["title"])});
  return choices;
}

bool is_required(json_view schema, const std::string& name) {
  for (const auto& [index, each] : schema["required"].elements())
    if (each.is(name)) return true;
  return false;
}

/// The value as JSON; empty if the labels do not fit the field.
std::string field_value(json_view field, const std::vector<std::string>& labels) {
  const auto choices = choices_of(field);
  for (const auto& label : labels)
    if (!choices.empty() && std::ranges::count(choices, label, &chat_choice::label) == 0) return {};
  if (field["type"].is("array")) return array_of(labels);
  if (labels.size() != 1) return {};
  if (field["type"].is("boolean")) return labels[0] == "yes" ? "true" : "false";
  const bool is_integer = field["type"].is("integer");
  if (!is_integer && !field["type"].is("number")) return json_string(labels[0]);
  const auto parsed = json_text::parse(labels[0]).value_or(json_text{});
  const auto number = json_view{parsed}.number();
  if (!number || (is_integer && !json_view{parsed}.integer()) ||
      *number < field["minimum"].number().value_or(*number) ||
      *number > field["maximum"].number().value_or(*number))
    return {};
  return std::string{parsed.text()};
}

}  // namespace

chat_request request_for_elicitation(std::string id, const std::string& server, json_view params) {
  auto input = object_writer{}
                   .string("server", server)
                   .string("message", string_of(params["message"]))
                   .raw("url", params["url"].text())
                   .raw("requestedSchema", params["requestedSchema"].text())
                   .finish();
  auto questions = elicitation_questions(input);
  return {.id = std::move(id),
          .tool_name = std::string{elicitation_tool_name},
          .input = std::move(input),
          .questions = std::move(questions)};
}

std::vector<chat_question> elicitation_questions(json_view input) {
  const auto schema = input["requestedSchema"];
  std::vector<chat_question> questions;
  for (const auto& [key, field] : schema["properties"].members()) {
    chat_question question{field["title"].string().value_or(string_of(key)), string_of(key),
                           choices_of(field), field["type"].is("array")};
    if (field["description"].is_string()) question.text += ": " + string_of(field["description"]);
    if (questions.empty())
      question.text.insert(0, "The server " + string_of(input["server"]) +
                                  " asks: " + string_of(input["message"]) + '\n');
    if (!is_required(schema, question.header)) question.choices.push_back({no_value_label});
    questions.push_back(std::move(question));
  }
  return questions;
}

result<json_text> elicitation_result(const chat_request& request, const chat_answer& answer) {
  object_writer out;
  if (!answer.allow) return out.string("action", "decline").finish();
  const auto schema = json_view{request.input}["requestedSchema"];
  object_writer content;
  auto labels = answer.answers.begin();
  for (const auto& [key, field] : schema["properties"].members()) {
    if (labels == answer.answers.end()) break;
    const auto& given = *labels++;
    const auto name = string_of(key);
    if ((given.empty() || given.front() == no_value_label) && !is_required(schema, name)) continue;
    const auto value = field_value(field, given);
    if (value.empty())
      return error{errc::usage, "the answer does not fit the field \"" + escape_line(name) +
                                    "\", which is " + escape_line(field.text())};
    content.raw(name, value);
  }
  return out.string("action", "accept")
      .raw("content", schema.empty() ? "" : content.str())
      .finish();
}

}  // namespace troupe::protocol
