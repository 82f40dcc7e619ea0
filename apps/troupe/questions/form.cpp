#include "apps/troupe/questions/form.hpp"

#include <algorithm>
#include <sstream>

#include "apps/troupe/schema/arguments.hpp"
#include "apps/troupe/syntax/command.hpp"
#include "apps/troupe/terminal/style.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

using protocol::json_view;

/// One of the values that a form's field offers.
struct form_choice {
  json_view value;
  std::string title;
};

bool takes_several(json_view field) {
  return field["type"].is("array");
}

std::vector<form_choice> choices_of(json_view field) {
  if (takes_several(field)) field = field["items"];
  std::vector<form_choice> found;
  for (const auto& each : field["enum"].elements()) found.push_back({each.value, {}});
  std::size_t at = 0;
  for (const auto& each : field["enumNames"].elements())
    if (at < found.size()) found[at++].title = spelling(each.value);
  for (const auto* keyword : {"oneOf", "anyOf"})
    for (const auto& each : field[keyword].elements())
      if (const auto value = each.value["const"]; !value.empty())
        found.push_back({value, spelling(each.value["title"])});
  return found;
}

result<std::string> pick(const std::vector<form_choice>& choices, std::string_view word) {
  for (const auto& each : choices)
    if (spelling(each.value) == word) return std::string{each.value.text()};
  for (std::size_t at = 0; at < choices.size(); ++at)
    if (std::to_string(at + 1) == word || (!word.empty() && choices[at].title == word))
      return std::string{choices[at].value.text()};
  return usage_error(in_quotes(word) + " is not one of the choices");
}

/// `unit` follows the bound in the message.
result<void> check_bounds(double measure, json_view least, json_view most, const char* unit) {
  if (const auto bound = least.number(); bound && measure < *bound)
    return usage_error("it takes at least " + std::string{least.text()} + unit);
  if (const auto bound = most.number(); bound && measure > *bound)
    return usage_error("it takes at most " + std::string{most.text()} + unit);
  return {};
}

result<void> check_value(json_view value, json_view field) {
  if (const auto text = value.string()) {
    const auto length = std::ranges::count_if(*text, [](char c) { return (c & 0xc0) != 0x80; });
    return check_bounds(static_cast<double>(length), field["minLength"], field["maxLength"],
                        " characters");
  }
  if (const auto number = value.number())
    return check_bounds(*number, field["minimum"], field["maximum"], "");
  return {};
}

result<std::string> pick_several(json_view field, const std::string& line) {
  const auto choices = choices_of(field);
  std::vector<std::string> picked;
  std::istringstream words{line};
  for (std::string word; std::getline(words, word, ',');) {
    auto value = pick(choices, protocol::trim(word));
    if (!value) return value;
    if (std::ranges::count(picked, *value) == 0) picked.push_back(std::move(*value));
  }
  const auto fits = check_bounds(static_cast<double>(picked.size()), field["minItems"],
                                 field["maxItems"], " of the choices");
  if (!fits) return fits.error();
  return '[' + join(picked, ",") + ']';
}

}  // namespace

std::string elicitation_form::introduction(const schema_property& field) const {
  const auto& schema = field.schema;
  const auto choices = choices_of(schema);
  std::vector<std::string> traits;
  if (!choices.empty())
    traits.emplace_back(takes_several(schema) ? "any of these, with commas" : "one of these");
  else if (schema["type"].is("boolean"))
    traits.emplace_back("yes or no");
  else
    traits.push_back(schema["format"].string().value_or(schema_.type_name(schema)));
  for (const auto* bound : {"minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"})
    if (!schema[bound].empty()) traits.push_back(bound + (' ' + spelling(schema[bound])));
  if (schema["default"].empty()) traits.emplace_back(field.required ? "required" : "optional");

  const auto title = schema["title"].string().value_or(field.name);
  auto out = protocol::escape_line(title + " (" + join(traits, "; ") + ')') + '\n';
  out += indent(protocol::escape_text(spelling(schema["description"])), "  ");
  std::size_t number = 0;
  for (const auto& [value, label] : choices)
    out += "  " + std::to_string(++number) + ". " +
           protocol::escape_line(spelling(value) + (label.empty() ? "" : " (" + label + ')')) +
           '\n';
  return out;
}

std::string elicitation_form::prompt(const schema_property& field) {
  const auto shortened = [](const std::string& text) {
    return fit(protocol::escape_line(text), 30);
  };
  const auto preset = field.schema["default"];
  return shortened(field.name) + (preset.empty() ? "" : " [" + shortened(spelling(preset)) + ']') +
         ':';
}

result<std::string> elicitation_form::read(const schema_property& field,
                                           const std::string& line) const {
  const auto& schema = field.schema;
  const auto word = protocol::trim(line);
  if (word.empty()) {
    if (field.required) return usage_error("this one is required");
    return std::string{schema["default"].text()};
  }
  if (const auto choices = choices_of(schema); !choices.empty())
    return takes_several(schema) ? pick_several(schema, line) : pick(choices, word);
  if (schema["type"].is("boolean")) {
    if (word == "y" || word == "yes" || word == "true") return std::string{"true"};
    if (word == "n" || word == "no" || word == "false") return std::string{"false"};
    return usage_error("it takes yes or no");
  }
  auto value = typed_value({field.name, line}, schema, schema_);
  if (!value) return value;
  const auto fits = check_value(json_view{*value}, schema);
  return fits ? value : fits.error();
}

}  // namespace troupe::cli
