#pragma once

#include <string>
#include <string_view>

/// Unlike <cctype>, these do not depend on the locale that a host has set.
namespace troupe::configuration {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

constexpr bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}

constexpr bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}

constexpr bool is_alphanumeric(char c) {
  return is_digit(c) || is_upper(c) || is_lower(c);
}

constexpr bool is_one_of(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

inline std::string lower_case(std::string_view text) {
  std::string lower{text};
  for (char& c : lower)
    if (is_upper(c)) c = static_cast<char>(c - 'A' + 'a');
  return lower;
}

}  // namespace troupe::configuration
