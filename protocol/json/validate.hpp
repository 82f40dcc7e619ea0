#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace troupe::protocol {

enum class json_verdict : std::uint8_t { valid, malformed, too_deep };

/// Whether a value is valid, and where it ends.
struct json_extent {
  json_verdict verdict;
  /// Just past the value if it is valid, otherwise where reading stopped.
  std::size_t end;
};

/// Checks the value at the very start of `text`, whatever follows it. Lone surrogate escapes and
/// numbers of any size pass; the encoding is not checked (see `repair_utf8`).
json_extent measure_json(std::string_view text, std::size_t max_depth);

/// The fast path: true if all of `text` is JSON in valid UTF-8, within the depth. False does not
/// mean invalid: it is also the answer for huge numbers, lone surrogates and large texts.
bool is_plain_json(const std::string& text, std::size_t max_depth);

}  // namespace troupe::protocol
