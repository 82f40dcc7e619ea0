#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace troupe::configuration {

struct syntax_error {
  std::size_t offset = 0;
  /// Quotes nothing from the text, which may hold secrets.
  std::string what;
};

/// The length of the one blank or comment that `rest`, which is not empty, starts with: 0 for
/// none, and `npos` for a comment that never ends.
std::size_t filler_length(std::string_view rest);

/// Turns JSON as people write it into strict JSON of the same length: comments, trailing commas
/// and the odd spaces of pasted text become blanks. On success `text` is one object between
/// blanks, or only blanks.
std::optional<syntax_error> make_strict(std::string& text);

}  // namespace troupe::configuration
