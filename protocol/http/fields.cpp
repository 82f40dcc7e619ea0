#include "protocol/http/fields.hpp"

#include <algorithm>

#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {

std::string header_value(const header_list& headers, std::string_view name) {
  std::string joined;
  for (const auto& [key, value] : headers) {
    if (!equals_ignoring_case(key, name)) continue;
    if (!joined.empty()) joined += ", ";
    joined += value;
  }
  return joined;
}

void set_header(header_list& headers, std::string_view name, std::string value) {
  std::erase_if(headers,
                [&](const auto& field) { return equals_ignoring_case(field.first, name); });
  headers.emplace_back(name, std::move(value));
}

bool is_http_token(std::string_view text) {
  constexpr std::string_view marks = "!#$%&'*+-.^_`|~";
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return is_alphanumeric(c) || marks.find(c) != std::string_view::npos;
  });
}

result<void> check_header(std::string_view name, std::string_view value) {
  const auto is_control = [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; };
  const bool is_named = is_http_token(name);
  if (is_named && std::ranges::none_of(value, is_control)) return {};
  return error{errc::config,
               "the header \"" + escape_line(name) + "\" cannot be sent: " +
                   (is_named ? "its value has a line break or another control character"
                             : "that is not a header's name")};
}

std::string media_type(std::string_view content_type) {
  return lower_case(trim(content_type.substr(0, content_type.find(';'))));
}

}  // namespace troupe::protocol
