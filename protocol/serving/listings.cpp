#include "protocol/serving/listings.hpp"

#include <algorithm>
#include <span>

#include "protocol/json/writer.hpp"
#include "protocol/serving/results.hpp"
#include "protocol/serving/schema/values.hpp"

namespace troupe::protocol {
namespace {

/// The JSON type that MCP demands of a member.
struct member_type {
  std::string_view key, type;
};

constexpr member_type definition_types[]{
    {"name", "string"},     {"title", "string"},     {"description", "string"},
    {"mimeType", "string"}, {"size", "number"},      {"icons", "array"},
    {"arguments", "array"}, {"required", "boolean"}, {"annotations", "object"},
    {"_meta", "object"},    {"execution", "object"}, {"outputSchema", "object"}};

constexpr member_type annotation_types[]{
    {"title", "string"},           {"readOnlyHint", "boolean"},  {"destructiveHint", "boolean"},
    {"idempotentHint", "boolean"}, {"openWorldHint", "boolean"}, {"audience", "array"},
    {"priority", "number"},        {"lastModified", "string"}};

constexpr member_type schema_types[]{
    {"$schema", "string"}, {"properties", "object"}, {"required", "array"}};

std::string as_it_is(const json_child& member) {
  return std::string{member.value.text()};
}

/// The members as `spell` writes them, without those of a wrong type. That is usually a null.
template <class Spell>
object_writer well_typed(json_view object, std::span<const member_type> types, Spell spell) {
  object_writer out;
  for (const auto& member : object.members()) {
    const auto key = member.key.string().value_or("");
    const auto known = std::ranges::find(types, key, &member_type::key);
    if (known == types.end() || has_type(member.value, known->type)) out.raw(key, spell(member));
  }
  return out;
}

/// Before 2026-07-28 a property's schema could not be `true` or `false`.
std::string property_as_object(const json_child& property) {
  if (property.value.is_object()) return as_it_is(property);
  return property.value.text() == "false" ? R"({"not":{}})" : "{}";
}

std::string conforming_schema(json_view schema, bool modern, bool needs_type) {
  auto out = well_typed(schema, schema_types, [modern](const json_child& member) {
    if (modern || !member.key.is("properties")) return as_it_is(member);
    return well_typed(member.value, {}, property_as_object).str();
  });
  if (needs_type && schema["type"].empty()) out.string("type", "object");
  return out.str();
}

std::string conforming_member(const json_child& member, bool modern) {
  const auto& [key, value] = member;
  if (key.is("inputSchema")) return conforming_schema(value, modern, true);
  // A legacy client gets only a schema for objects, as it gets only objects as structured content.
  if (key.is("outputSchema"))
    return modern || value["type"].is("object") ? conforming_schema(value, modern, false) : "";
  if (key.is("annotations")) return well_typed(value, annotation_types, as_it_is).str();
  return key.is("arguments") ? conforming_definitions(value, modern) : as_it_is(member);
}

}  // namespace

std::string conforming_definitions(json_view definitions, bool modern) {
  std::string all = "[]";
  for (const auto& element : definitions.elements()) {
    const auto definition = element.value;
    auto out = well_typed(definition, definition_types, [modern](const json_child& member) {
      return conforming_member(member, modern);
    });
    if (!definition["name"].is_string()) {
      const auto uri = definition[definition["uri"].empty() ? "uriTemplate" : "uri"];
      if (!uri.is_string()) continue;
      out.raw("name", uri.text());
    }
    append_element(all, out.str());
  }
  return all;
}

json_text conforming_list(json_view result, bool modern) {
  const auto spell = [modern](const json_child& member) {
    return member.value.is_array() ? conforming_definitions(member.value, modern)
                                   : as_it_is(member);
  };
  return well_typed(result, {}, spell).finish();
}

}  // namespace troupe::protocol
