#include <troupe/json_text.hpp>

#include <algorithm>
#include <limits>

#include <nlohmann/json.hpp>
#include <troupe/result.hpp>
#include <troupe/settings.hpp>

#include "protocol/json/validate.hpp"
#include "protocol/json/view.hpp"
#include "protocol/text/text.hpp"

namespace troupe {
namespace {

/// For the texts that nlohmann refuses: lone surrogates, and numbers beyond a double's range.
json tolerant_tree(protocol::json_view value) {
  if (value.is_string()) return *value.string();
  if (value.is_array()) {
    auto array = json::array();
    for (const auto& element : value.elements()) array.push_back(tolerant_tree(element.value));
    return array;
  }
  if (value.is_object()) {
    auto object = json::object();
    for (const auto& member : value.members())
      object[*member.key.string()] = tolerant_tree(member.value);
    return object;
  }
  auto scalar = json::parse(value.text(), nullptr, false);
  if (!scalar.is_discarded()) return scalar;
  constexpr auto largest = std::numeric_limits<double>::max();
  return value.text().starts_with('-') ? -largest : largest;
}

bool has_discarded_part(const json& value) {
  return value.is_structured() ? std::any_of(value.begin(), value.end(), has_discarded_part)
                               : value.is_discarded();
}

}  // namespace

result<json_text> json_text::parse(std::string text) {
  protocol::repair_utf8(text);
  const auto depth = limits{}.nesting_depth;
  const auto value = protocol::trim(text);
  const auto start = static_cast<std::size_t>(value.data() - text.data());
  const auto extent = protocol::measure_json(value, depth);
  if (extent.verdict == protocol::json_verdict::too_deep)
    return error{errc::limit, "JSON is nested deeper than " + std::to_string(depth) + " levels"};
  if (extent.verdict != protocol::json_verdict::valid || extent.end != value.size())
    return error{errc::usage,
                 extent.end == value.size()
                     ? std::string{"not valid JSON: it ends too early"}
                     : "not valid JSON at byte " + std::to_string(start + extent.end + 1)};
  text.resize(start + value.size());
  text.erase(0, start);
  // In valid JSON a line break can only be white space.
  for (const char line_break : {'\n', '\r'})
    for (std::size_t at = 0; (at = text.find(line_break, at)) != std::string::npos;) text[at] = ' ';
  return protocol::unchecked_json(std::move(text));
}

json_text json_text::from(const json& value) {
  if (has_discarded_part(value))
    throw bad_result{{errc::usage, "not valid JSON: it holds the outcome of a failed parse"}};
  return protocol::unchecked_json(value.dump(-1, ' ', false, json::error_handler_t::replace));
}

json json_text::value() const {
  if (empty()) return nullptr;
  auto tree = json::parse(text_, nullptr, false);
  return tree.is_discarded() ? tolerant_tree(*this) : std::move(tree);
}

}  // namespace troupe
