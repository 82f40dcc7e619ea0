#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace troupe::cli {

/// As `exec` takes them, with a null at the end. They point into `words`.
inline std::vector<char*> argv_of(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

}  // namespace troupe::cli
