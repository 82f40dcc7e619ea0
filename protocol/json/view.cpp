#include "protocol/json/view.hpp"

#include <algorithm>
#include <charconv>

#include "protocol/json/access.hpp"
#include "protocol/text/utf8.hpp"

namespace troupe::protocol {
namespace {

using std::string_view;

bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

std::size_t string_length(string_view text) {
  for (std::size_t at = 0; (at = text.find('"', at + 1)) != string_view::npos;) {
    std::size_t slashes = 0;
    while (text[at - 1 - slashes] == '\\') ++slashes;
    if (slashes % 2 == 0) return at + 1;
  }
  return text.size();
}

std::size_t container_length(string_view text) {
  std::size_t at = 0;
  for (std::size_t depth = 0; at < text.size();) {
    const char c = text[at];
    at += c == '"' ? string_length(text.substr(at)) : 1;
    if (c == '{' || c == '[') ++depth;
    if ((c == '}' || c == ']') && --depth == 0) break;
  }
  return at;
}

/// Cuts the next key or value off the front of `rest`; empty at the container's end.
string_view take_item(string_view& rest) {
  while (!rest.empty() && (is_space(rest[0]) || rest[0] == ',' || rest[0] == ':'))
    rest.remove_prefix(1);
  if (rest.empty()) return {};
  std::size_t length = 0;
  if (rest[0] == '"') {
    length = string_length(rest);
  } else if (rest[0] == '{' || rest[0] == '[') {
    length = container_length(rest);
  } else {
    while (length < rest.size() && !is_space(rest[length]) && rest[length] != ',' &&
           rest[length] != '}' && rest[length] != ']')
      ++length;
  }
  const auto item = rest.substr(0, length);
  rest.remove_prefix(length);
  return item;
}

char32_t take_code_unit(string_view& rest) {
  const auto digits = rest.substr(0, 4);
  std::uint32_t unit = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16);
  rest.remove_prefix(digits.size());
  return unit;
}

char32_t take_unicode_escape(string_view& rest) {
  const char32_t unit = take_code_unit(rest);
  if (unit < 0xD800 || unit > 0xDFFF) return unit;
  if (unit < 0xDC00 && rest.starts_with("\\u")) {
    auto after = rest.substr(2);
    if (const char32_t low = take_code_unit(after); low >= 0xDC00 && low <= 0xDFFF) {
      rest = after;
      return 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
    }
  }
  return replacement_character;
}

template <class Number>
std::optional<Number> whole_number(string_view text) {
  Number value{};
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

bool json_view::spells(string_view content) const {
  const auto inner = text_.substr(1, text_.size() - 2);
  return std::ranges::find(inner, '\\') == inner.end() ? inner == content : string() == content;
}

std::optional<std::string> json_view::string() const {
  if (!is_string()) return std::nullopt;
  constexpr string_view names = "bfnrt";
  constexpr string_view meanings = "\b\f\n\r\t";
  auto rest = text_.substr(1, text_.size() - 2);
  std::string out;
  out.reserve(rest.size());
  for (std::size_t slash = 0; (slash = rest.find('\\')) != string_view::npos;) {
    if (slash + 1 == rest.size()) break;  // Only in text that is not valid JSON.
    out.append(rest, 0, slash);
    const char name = rest[slash + 1];
    rest.remove_prefix(slash + 2);
    if (name == 'u')
      append_utf8(out, take_unicode_escape(rest));
    else if (const auto known = names.find(name); known != string_view::npos)
      out += meanings[known];
    else
      out += name;
  }
  out.append(rest);
  return out;
}

std::optional<std::int64_t> json_view::integer() const {
  return whole_number<std::int64_t>(text_);
}

std::optional<double> json_view::number() const {
  return whole_number<double>(text_);
}

std::optional<bool> json_view::boolean() const {
  if (is_true() || text_ == "false") return is_true();
  return std::nullopt;
}

json_view json_view::operator[](string_view key) const {
  for (const auto& member : members())
    if (member.key.is(key)) return member.value;
  return {};
}

json_children json_view::members() const {
  return json_children{is_object() ? text_ : string_view{}};
}

json_children json_view::elements() const {
  return json_children{is_array() ? text_ : string_view{}};
}

json_children::json_children(string_view container)
    : rest_(container.substr(container.empty() ? 0 : 1)), keyed_(container.starts_with('{')) {
  ++*this;
}

json_children& json_children::operator++() {
  if (keyed_) current_.key = json_view{take_item(rest_)};
  current_.value = json_view{take_item(rest_)};
  return *this;
}

json_text unchecked_json(std::string valid) {
  return json_text_access::own(std::move(valid));
}

json_text slice(const json_text& whole, json_view part) {
  return part.empty() ? json_text{} : json_text_access::share(whole, part.text());
}

}  // namespace troupe::protocol
