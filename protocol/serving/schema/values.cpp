#include "protocol/serving/schema/values.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "protocol/json/writer.hpp"
#include "protocol/serving/results.hpp"
#include "protocol/text/ascii.hpp"

namespace troupe::protocol {
namespace {

std::string canonical_number(std::string_view text, double number) {
  if (number == 0) return "0";
  // Long integers keep every digit.
  if (text.find_first_of(".eE") == std::string_view::npos) return std::string{text};
  std::array<char, 512> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed).ptr};
}

}  // namespace

std::optional<double> nearest_number(json_view value) {
  const auto text = value.text();
  if (text.empty() || !(text.front() == '-' || is_digit(text.front()))) return {};
  if (const auto number = value.number()) return number;
  if (text.find('-', 1) != std::string_view::npos) return 0;
  return text.front() == '-' ? -HUGE_VAL : HUGE_VAL;
}

bool has_type(json_view value, std::string_view name) {
  if (const auto number = nearest_number(value))
    return name == "number" || (name == "integer" && *number == std::trunc(*number));
  if (value.is_string()) return name == "string";
  if (value.is_object()) return name == "object";
  if (value.is_array()) return name == "array";
  return name == (value.is_null() ? "null" : "boolean");
}

std::string canonical_text(json_view value) {
  if (const auto content = value.string()) return protocol::json_string(*content);
  if (const auto number = nearest_number(value)) return canonical_number(value.text(), *number);
  if (value.is_array()) {
    std::string array = "[]";
    for (const auto& element : value.elements())
      append_element(array, canonical_text(element.value));
    return array;
  }
  if (!value.is_object()) return std::string{value.text()};
  std::map<std::string, json_view> sorted;
  for (const auto& member : value.members())
    sorted[member.key.string().value_or("")] = member.value;
  object_writer object;
  for (const auto& [key, content] : sorted) object.raw(key, canonical_text(content));
  return object.str();
}

}  // namespace troupe::protocol
