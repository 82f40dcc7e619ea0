#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace troupe::cli {

/// A line that has been split into words. It may be unfinished, as it is while somebody types.
struct split_line {
  std::vector<std::string> words;
  /// Whether the line ends within its last word, or within a comment.
  bool in_word = false;
  bool in_comment = false;
  /// The quote that was not closed, or zero.
  char open_quote = 0;
  /// Whether the line ends in a backslash that escapes nothing yet.
  bool open_escape = false;
};

/// Splits as `sh` does, with quotes, backslashes and `#` comments. Nothing is expanded.
split_line split_words(std::string_view line);

/// What to type, within `open_quote` or outside quotes, to add `text` to a word.
std::string quote_for(std::string_view text, char open_quote);

}  // namespace troupe::cli
