#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <troupe/result.hpp>

namespace troupe::configuration {

/// All but the first start with a byte-order mark.
enum class encoding : std::uint8_t { utf8, marked_utf8, utf16_le, utf16_be };

struct decoded_text {
  /// Without the mark. Invalid UTF-8 is kept, since it may stand in a comment.
  std::string text;
  encoding saved_as = encoding::utf8;
};

/// Turns a file's bytes into UTF-8. `path` is for messages.
result<decoded_text> decode(std::string bytes, std::string_view path);

/// The reverse of `decode`. UTF-16 requires valid UTF-8.
std::string encode(std::string_view text, encoding save_as);

/// Between two of iconv's encodings. Unset if `input` is not valid, or `to` cannot hold it.
std::optional<std::string> convert_encoding(std::string input, const char* from, const char* to);

bool is_utf8(std::string_view text);

}  // namespace troupe::configuration
