#include "apps/troupe/schema/schema.hpp"

#include <algorithm>
#include <utility>

#include "apps/troupe/terminal/style.hpp"

namespace troupe::cli {
namespace {

using protocol::json_view;

/// How many subschemas one question may visit. References can loop, or double at each step.
constexpr int visit_limit = 200;

/// One step of a JSON pointer.
json_view child(json_view parent, std::string_view token) {
  std::string key;
  for (std::size_t at = 0; at < token.size(); ++at) {
    const bool escaped = token[at] == '~' && at + 1 < token.size();
    key += escaped ? (token[++at] == '1' ? '/' : '~') : token[at];
  }
  std::size_t index = 0;
  for (const auto& element : parent.elements())
    if (std::to_string(index++) == key) return element.value;
  return parent[key];
}

bool allows_anything(const std::vector<schema_alternative>& choices) {
  return choices.empty() || (choices.size() == 1 && choices.front().is_any());
}

}  // namespace

input_schema::input_schema(json_text text) : text_(std::move(text)) {
  int budget = visit_limit;
  add_properties(text_, true, budget);
}

const schema_property* input_schema::find(std::string_view name) const {
  for (const auto& each : properties_)
    if (each.name == name) return &each;
  return nullptr;
}

json_view input_schema::resolve(json_view reference) const {
  const auto pointer = reference.string().value_or("");
  if (pointer != "#" && !pointer.starts_with("#/")) return {};
  json_view target{text_};
  for (auto rest = std::string_view{pointer}.substr(1); !rest.empty();) {
    const auto token = rest.substr(1, rest.find('/', 1) - 1);
    target = child(target, token);
    rest.remove_prefix(token.size() + 1);
  }
  return target;
}

void input_schema::add_properties(json_view schema, bool binding, int& budget) {
  if (!schema.is_object() || --budget < 0) return;
  for (const auto& [key, value] : schema["properties"].members()) {
    auto name = key.string().value_or("");
    const auto known = std::find_if(properties_.begin(), properties_.end(),
                                    [&](const schema_property& each) { return each.name == name; });
    if (known == properties_.end())
      properties_.push_back({std::move(name), value});
    else if (!binding && known->schema.text() != value.text())
      known->schema = {};  // The alternatives disagree, and only the server can choose.
  }
  add_properties(resolve(schema["$ref"]), binding, budget);
  for (const auto& part : schema["allOf"].elements()) add_properties(part.value, binding, budget);
  for (const auto* keyword : {"anyOf", "oneOf"})
    for (const auto& part : schema[keyword].elements()) add_properties(part.value, false, budget);
  if (!binding) return;

  if (!schema["patternProperties"].empty())
    others_ = json_view{"true"};
  else if (const auto others = schema["additionalProperties"]; !others.empty())
    others_ = others;
  for (const auto& name : schema["required"].elements())
    for (auto& each : properties_)
      if (name.value.is(each.name)) each.required = each.schema["default"].empty();
}

std::vector<schema_alternative> input_schema::alternatives(json_view schema) const {
  int budget = visit_limit;
  return expand(schema, budget);
}

std::vector<schema_alternative> input_schema::expand(json_view schema, int& budget) const {
  if (!schema.is_object() || --budget < 0) return {schema_alternative{}};
  if (const auto literal = schema["const"]; !literal.empty()) return {{.literal = literal}};

  std::vector<schema_alternative> found;
  for (const auto& each : schema["enum"].elements()) found.push_back({.literal = each.value});
  if (found.empty()) {
    const auto add_type = [&](json_view type) {
      if (auto name = type.string()) found.push_back({.type = *name, .items = schema["items"]});
    };
    add_type(schema["type"]);
    for (const auto& each : schema["type"].elements()) add_type(each.value);
  }
  if (found.empty()) {
    for (const auto* keyword : {"anyOf", "oneOf"})
      for (const auto& part : schema[keyword].elements())
        for (auto& each : expand(part.value, budget)) found.push_back(std::move(each));
  }
  if (allows_anything(found)) found = expand(resolve(schema["$ref"]), budget);
  for (const auto& part : schema["allOf"].elements())
    if (allows_anything(found)) found = expand(part.value, budget);
  if (schema["nullable"].is_true()) found.push_back({.type = "null"});
  return found;
}

std::string input_schema::type_name(json_view schema, bool nested) const {
  constexpr std::size_t most_shown = 6;
  std::vector<std::string> names;
  for (const auto& each : alternatives(schema)) {
    auto name = each.is_any() ? "any" : each.type + std::string{each.literal.text()};
    if (each.type == "array" && !nested && !each.items.empty())
      name = type_name(each.items, true) + "[]";
    if (std::count(names.begin(), names.end(), name) > 0) continue;
    names.push_back(names.size() < most_shown ? name : "...");
    if (names.size() > most_shown) break;
  }
  const auto all = join(names, "|");
  return nested && names.size() > 1 ? '(' + all + ')' : all;
}

std::string spelling(json_view literal) {
  return literal.string().value_or(std::string{literal.text()});
}

}  // namespace troupe::cli
