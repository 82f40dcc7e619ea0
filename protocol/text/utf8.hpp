#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace troupe::protocol {

constexpr char32_t replacement_character = 0xFFFD;
constexpr char32_t invalid_sequence = 0xFFFFFFFF;

/// A decoded character, and its length in bytes.
struct code_point {
  /// `invalid_sequence`, with a length of 1, for a byte that starts no character.
  char32_t code;
  std::size_t length;
};

/// The first character of `text`, which must not be empty.
code_point decode_utf8(std::string_view text);

void append_utf8(std::string& out, char32_t code);

/// Appends the lowest `digits` hexadecimal digits of `value`.
void append_hex(std::string& out, char32_t value, int digits);

bool is_valid_utf8(std::string_view text);

/// At most `bytes` of the start of `text`, without a part of a character at the end.
std::string_view utf8_prefix(std::string_view text, std::size_t bytes);

}  // namespace troupe::protocol
