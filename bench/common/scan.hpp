#pragma once

#include <algorithm>
#include <string_view>

/// Finds raw values in well-formed JSON without validating, unescaping or allocating. It shares
/// no code with Troupe, so that it can judge Troupe's replies.
namespace troupe::bench::scan {

inline size_t skip_space(std::string_view s, size_t i) {
  return std::min(s.find_first_not_of(" \t\r\n", i), s.size());
}

/// Index just past the string whose opening quote is at s[i].
inline size_t skip_string(std::string_view s, size_t i) {
  while ((i = s.find('"', i + 1)) != std::string_view::npos) {
    size_t slashes = 0;
    while (s[i - 1 - slashes] == '\\') ++slashes;
    if (slashes % 2 == 0) return i + 1;
  }
  return s.size();
}

/// Index just past the value that starts at s[i].
inline size_t skip_value(std::string_view s, size_t i) {
  if (i >= s.size()) return s.size();
  if (s[i] == '"') return skip_string(s, i);
  if (s[i] != '{' && s[i] != '[') return std::min(s.find_first_of(",]} \t\r\n", i), s.size());
  for (int depth = 0; i < s.size();) {
    const char c = s[i];
    i = c == '"' ? skip_string(s, i) : i + 1;
    if (c == '{' || c == '[') ++depth;
    if ((c == '}' || c == ']') && --depth == 0) break;
  }
  return i;
}

/// Walks an array's elements, or an object's keys and values in turn.
class items {
 public:
  explicit items(std::string_view container) : s_(container), at_(skip_space(container, 0)) {}

  /// The next raw item; empty at the end.
  std::string_view next() {
    if (at_ >= s_.size() || std::string_view("{[,:").find(s_[at_]) == std::string_view::npos)
      return {};
    const size_t begin = skip_space(s_, at_ + 1), end = skip_value(s_, begin);
    at_ = skip_space(s_, end);
    return s_.substr(begin, end - begin);
  }

 private:
  std::string_view s_;
  size_t at_;
};

inline std::string_view unquote(std::string_view v) {
  return v.size() >= 2 && v[0] == '"' ? v.substr(1, v.size() - 2) : std::string_view{};
}

/// Raw value of an object's own member; empty when absent.
inline std::string_view member(std::string_view object, std::string_view key) {
  items entries(object);
  for (std::string_view k; !(k = entries.next()).empty();) {
    const std::string_view value = entries.next();
    if (unquote(k) == key) return value;
  }
  return {};
}

}  // namespace troupe::bench::scan
