#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "apps/troupe/syntax/command.hpp"

namespace troupe::cli {

/// What Tab does at the cursor.
struct completion {
  /// What all the candidates agree on, quoted, to be typed at the cursor.
  std::string insert;
  /// Sorted, and escaped for a terminal.
  std::vector<std::string> candidates;
};

/// Completes the text before the cursor from the commands' own definitions. The caller fills in
/// the context's servers and tools. A name with control characters is shown but never inserted.
completion complete(std::string_view before_cursor, completion_context context);

}  // namespace troupe::cli
