#include "protocol/json/view.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "protocol/json/access.hpp"
#include "protocol/json/string_block.hpp"
#include "protocol/text/utf8.hpp"

namespace troupe::protocol {
namespace {

using std::string_view;

bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/// `at` is just after the opening quote. Gives the place after the closing one.
const char* end_of_any_string(const char* at, const char* end) {
  while (end - at >= string_block::size) {
    const string_block block{at};
    if (const auto quotes = block.closing_quotes(); quotes != 0)
      return at + std::countr_zero(quotes) + 1;
    at += block.step();
    if (block.equal_to('"') != 0) continue;
    // Text with few quotes is quicker searched for the next one. Its backslashes are read again.
    const auto* next = static_cast<const char*>(std::memchr(at, '"', end - at));
    if (next == nullptr) return end;
    if (next == at || next[-1] != '\\') return next + 1;
    while (next > at && next[-1] == '\\') --next;
    at = next;
    // A run of backslashes that is longer than a block would be searched again and again.
    while (end - at >= 2 && at[0] == '\\' && at[1] == '\\') at += 2;
  }
  for (; at < end; ++at) {
    if (*at == '"') return at + 1;
    if (*at == '\\' && ++at == end) break;
  }
  return end;
}

/// Most strings are keys, which are short and have no escape.
inline const char* end_of_string(const char* at, const char* end) {
  if (end - at >= string_block::size) {
    const string_block block{at};
    const auto stops = block.equal_to('"') | block.equal_to('\\');
    if (stops != 0 && at[std::countr_zero(stops)] == '"') return at + std::countr_zero(stops) + 1;
  }
  return end_of_any_string(at, end);
}

const char* end_of_container(const char* at, const char* end) {
  for (std::size_t depth = 0; at < end;) {
    const char c = *at++;
    // The square brackets differ from the braces in one bit.
    if (c == '"')
      at = end_of_string(at, end);
    else if ((c | 0x20) == '{')
      ++depth;
    else if ((c | 0x20) == '}' && --depth == 0)
      break;
  }
  return at;
}

/// Cuts the next key or value off the front of `rest`; empty at the container's end.
string_view take_item(string_view& rest) {
  const char* first = rest.data();
  const char* const end = first + rest.size();
  while (first < end && (*first == ':' || *first == ',' || is_space(*first))) ++first;
  const char* last = first;
  if (first < end && *first == '"')
    last = end_of_string(first + 1, end);
  else if (first < end && (*first == '{' || *first == '['))
    last = end_of_container(first, end);
  else
    while (last < end && *last != ',' && *last != '}' && *last != ']' && !is_space(*last)) ++last;
  rest = {last, end};
  return {first, last};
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
  // An escape only ever makes the text longer.
  if (inner.size() == content.size())
    return inner == content && content.find('\\') == string_view::npos;
  return inner.find('\\') != string_view::npos && string() == content;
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
