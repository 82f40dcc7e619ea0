#include "protocol/client/empty_objects.hpp"

#include <algorithm>
#include <initializer_list>
#include <vector>

#include "protocol/json/view.hpp"

namespace troupe::protocol {
namespace {

/// Collects the empty arrays that stand where an object must.
class empty_array_finder {
 public:
  void check_object(json_view value) {
    if (value.is_array() && value.elements() == std::default_sentinel) found_.push_back(value);
  }

  void check_schema(json_view schema, std::size_t depth = 0) {
    // Each level is scanned once for every level above it.
    constexpr std::size_t deepest = 32;
    check_object(schema);
    if (depth == deepest) return;
    for (const auto& [key, value] : schema.members()) {
      if (is_among(key, {"properties", "patternProperties", "$defs", "definitions"})) {
        check_object(value);
        for (const auto& named : value.members()) check_schema(named.value, depth + 1);
      } else if (is_among(key, {"items", "additionalProperties", "not"})) {
        check_schema(value, depth + 1);
      } else if (is_among(key, {"anyOf", "oneOf", "allOf", "prefixItems"})) {
        for (const auto& choice : value.elements()) check_schema(choice.value, depth + 1);
      }
    }
  }

  json_text repair(const json_text& whole) const {
    if (found_.empty()) return whole;
    std::string text{whole.text()};
    for (const auto array : found_) {
      const auto start = static_cast<std::size_t>(array.text().data() - whole.text().data());
      text[start] = '{';
      text[start + array.text().size() - 1] = '}';
    }
    return unchecked_json(std::move(text));
  }

 private:
  static bool is_among(json_view key, std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [key](std::string_view name) { return key.is(name); });
  }

  std::vector<json_view> found_;
};

}  // namespace

json_text repair_empty_objects_in_tool(const json_text& definition) {
  if (definition.text().find("[]") == std::string_view::npos) return definition;
  empty_array_finder finder;
  for (const auto& [key, value] : json_view{definition}.members()) {
    if (key.is("inputSchema") || key.is("outputSchema")) finder.check_schema(value);
    if (key.is("annotations") || key.is("_meta")) finder.check_object(value);
  }
  return finder.repair(definition);
}

json_text repair_empty_objects_in_capabilities(const json_text& capabilities) {
  empty_array_finder finder;
  finder.check_object(capabilities);
  for (const auto& declared : json_view{capabilities}.members())
    finder.check_object(declared.value);
  return finder.repair(capabilities);
}

}  // namespace troupe::protocol
