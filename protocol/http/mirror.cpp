#include "protocol/http/mirror.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "protocol/text/ascii.hpp"
#include "protocol/text/base64.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

constexpr std::string_view annotation = "x-mcp-header";
constexpr std::string_view wrapper_start = "=?base64?";
constexpr std::string_view wrapper_end = "?=";

bool is_wrapped(std::string_view text) {
  return text.size() >= wrapper_start.size() + wrapper_end.size() &&
         text.starts_with(wrapper_start) && text.ends_with(wrapper_end);
}

bool is_primitive(json_view type) {
  if (!type.is_array()) return type.is("string") || type.is("integer") || type.is("boolean");
  bool any = false;
  for (const auto& choice : type.elements()) {
    if (choice.value.is("null")) continue;
    if (choice.value.is_array() || !is_primitive(choice.value)) return false;
    any = true;
  }
  return any;
}

/// Walks a tool's input schema, and collects and checks its `x-mcp-header` annotations.
class header_annotation_collector {
 public:
  std::vector<mirrored_argument> found;
  std::string flaw;

  /// `reachable` holds while only `properties` has been followed.
  void visit(json_view schema, bool reachable) {
    constexpr std::array data_keywords{"const", "default", "enum", "examples"};
    constexpr std::array naming_keywords{"properties", "patternProperties", "dependentSchemas",
                                         "$defs", "definitions"};
    if (schema.text().find(annotation) == std::string_view::npos) return;
    for (const auto& item : schema.elements()) visit(item.value, false);
    for (const auto& member : schema.members()) {
      const auto is_key = [&](const char* keyword) { return member.key.is(keyword); };
      if (member.key.is(annotation))
        take(member.value, schema["type"], reachable && !path_.empty());
      else if (std::ranges::any_of(naming_keywords, is_key))
        visit_named(member.value, reachable && member.key.is("properties"));
      else if (std::ranges::none_of(data_keywords, is_key))
        visit(member.value, false);
    }
  }

 private:
  void visit_named(json_view schemas, bool reachable) {
    for (const auto& [name, schema] : schemas.members()) {
      path_.push_back(name.string().value_or(""));
      visit(schema, reachable);
      path_.pop_back();
    }
  }

  void take(json_view value, json_view type, bool reachable) {
    const auto name = value.string().value_or("");
    if (!is_http_token(name))
      flaw = "is not a header name";
    else if (!reachable)
      flaw = "is not on a plain property";
    else if (!is_primitive(type))
      flaw = "is not on a string, an integer or a boolean";
    else if (!names_.insert(lower_case(name)).second)
      flaw = "names a header twice";
    else
      found.push_back({path_, "Mcp-Param-" + name});
  }

  std::vector<std::string> path_;
  std::set<std::string> names_;
};

std::optional<std::string> header_text(json_view value) {
  constexpr double largest_exact = 9'007'199'254'740'991;
  if (value.is_string()) return value.string();
  if (value.boolean()) return std::string{value.text()};
  const auto number = value.number();
  if (!number) return std::nullopt;
  if (std::trunc(*number) != *number || std::abs(*number) > largest_exact)
    return std::string{value.text()};
  return std::to_string(static_cast<std::int64_t>(*number));
}

}  // namespace

result<std::vector<mirrored_argument>> mirrored_arguments(json_view input_schema) {
  header_annotation_collector finder;
  finder.visit(input_schema, true);
  if (!finder.flaw.empty()) return error{errc::server_error, "its x-mcp-header " + finder.flaw};
  return std::move(finder.found);
}

header_list argument_headers(const std::vector<mirrored_argument>& mirrored, json_view arguments) {
  header_list headers;
  for (const auto& [path, header] : mirrored) {
    auto value = arguments;
    for (const auto& key : path) value = value[key];
    if (const auto text = header_text(value))
      headers.emplace_back(header, encode_header_value(*text));
  }
  return headers;
}

std::optional<std::string> mirrored_name(std::string_view method, json_view params) {
  if (method == "tools/call" || method == "prompts/get") return params["name"].string();
  if (method == "resources/read") return params["uri"].string();
  if (method.starts_with("tasks/")) return params["taskId"].string();
  return std::nullopt;
}

std::string encode_header_value(std::string_view value) {
  const bool printable = std::ranges::all_of(value, [](char c) { return c >= ' ' && c < 0x7f; });
  if (printable && trim(value) == value && !is_wrapped(value)) return std::string{value};
  return std::string{wrapper_start}.append(base64(value)).append(wrapper_end);
}

std::optional<std::string> decode_header_value(std::string_view text) {
  if (!is_wrapped(text)) return std::string{text};
  text.remove_prefix(wrapper_start.size());
  text.remove_suffix(wrapper_end.size());
  return from_base64(text);
}

}  // namespace troupe::protocol
