// Derives a typed tool's schemas.

#include <algorithm>
#include <span>
#include <stdexcept>

#include <troupe/typed_tool.hpp>

#include "protocol/json/array.hpp"
#include "protocol/json/view.hpp"

namespace troupe::detail {
namespace {

/// The members of `base` and `more`. Where both have a key, that of `more` counts.
std::string merge_keywords(std::string_view base, protocol::json_view more) {
  protocol::object_writer merged;
  for (const auto& [key, value] : protocol::json_view{base}.members())
    if (const auto name = key.string().value_or(""); more[name].empty())
      merged.raw(name, value.text());
  for (const auto& [key, value] : more.members())
    merged.raw(key.string().value_or(""), value.text());
  return merged.str();
}

[[noreturn]] void reject_field(std::string_view name, const std::string& fault) {
  throw std::invalid_argument("cannot describe the field " + protocol::json_string(name) + ": " +
                              fault);
}

/// Empty if the value has no JSON, as when an enum has no enumerator for 0.
std::string text_if_any(const std::function<std::string()>& write) {
  try {
    return write();
  } catch (const std::invalid_argument&) {
    return {};
  }
}

/// Gives the field's schema, and adds its name to `required` if it must be there.
std::string field_schema(schema_use use, const field_description& field, const field_spec& spec,
                         std::vector<std::string>& required) {
  const auto initial = text_if_any(field.initial);
  const bool may_be_missing =
      use == schema_use::output
          ? field.is_optional
          : !spec.required.value_or(!field.is_optional && initial == text_if_any(field.empty));
  if (!may_be_missing) required.emplace_back(field.name);

  protocol::object_writer notes;
  if (!spec.description.empty()) notes.string("description", spec.description);
  if (may_be_missing && use == schema_use::input && initial != "null")
    notes.raw("default", initial);
  auto schema = merge_keywords(field.schema, notes.finish());
  if (spec.schema.empty()) return schema;
  const auto more = json_text::parse(std::string{spec.schema});
  if (!more || !protocol::json_view{*more}.is_object())
    reject_field(field.name, "its schema must be a JSON object");
  return merge_keywords(schema, *more);
}

}  // namespace

std::string integer_schema(std::int64_t min, std::uint64_t max) {
  // The bounds of wider types would cost a model tokens and tell it nothing. Reading checks them.
  const bool is_narrow = max <= UINT16_MAX;
  protocol::object_writer schema;
  schema.string("type", "integer");
  if (is_narrow || min == 0) schema.integer("minimum", min);
  if (is_narrow) schema.count("maximum", max);
  return schema.str();
}

std::string enum_schema(const enumerator_names& names) {
  const auto choices = protocol::array_of(
      names, [](std::string_view name) { return name.empty() ? "" : write_string(name); });
  if (choices == "[]")
    throw std::invalid_argument("cannot describe an enum that has no enumerator from 0 to 127");
  return protocol::object_writer{}.string("type", "string").raw("enum", choices).str();
}

std::string nullable_schema(const std::string& schema) {
  const protocol::json_view plain{schema};
  if (!plain["type"].is_string()) return schema;
  std::string choices{plain["enum"].text()};
  if (!choices.empty()) append_item(choices, "null");
  return merge_keywords(schema,
                        protocol::object_writer{}
                            .raw("type", '[' + std::string{plain["type"].text()} + R"(,"null"])")
                            .raw("enum", choices)
                            .finish());
}

std::string struct_schema(schema_use use, const std::vector<field_description>& fields,
                          const field_spec* specs, std::size_t spec_count) {
  const std::span given{specs, spec_count};
  for (const auto& spec : given) {
    if (std::ranges::count(fields, spec.name, &field_description::name) == 0)
      reject_field(spec.name, "field_specs names it, but the struct has no such field");
    if (std::ranges::count(given, spec.name, &field_spec::name) > 1)
      reject_field(spec.name, "field_specs names it twice");
  }
  protocol::object_writer properties;
  std::vector<std::string> required;
  for (const auto& field : fields) {
    const auto spec = std::ranges::find(given, field.name, &field_spec::name);
    properties.raw(field.name,
                   field_schema(use, field, spec != given.end() ? *spec : field_spec{}, required));
  }
  // Otherwise a model that misspells an optional field would never find out.
  return protocol::object_writer{}
      .string("type", "object")
      .raw("properties", properties.str())
      .raw("required", required.empty() ? "" : protocol::array_of(required))
      .boolean("additionalProperties", false)
      .str();
}

void set_schemas(tool_spec& spec, std::string input, std::string output) {
  if (spec.input_schema != tool_spec{}.input_schema ||
      (!output.empty() && !spec.output_schema.empty()))
    throw std::invalid_argument(
        "cannot serve " + protocol::json_string(spec.name) +
        ": its schema is derived from its function; add keywords in field_specs");
  spec.input_schema = std::move(input);
  if (!output.empty()) spec.output_schema = std::move(output);
}

}  // namespace troupe::detail
