#pragma once

#include <string>
#include <vector>

#include <troupe/gateway.hpp>

namespace troupe::cli {

struct token_file {
  std::vector<access_token> tokens;
  /// What is wrong with each line that was left out. None repeats any of the line.
  std::vector<std::string> problems;
};

/// Each line is `TOKEN [name=NAME] [allow=GLOB,...] [chat]`, a `#` comment, or empty. A file that
/// is missing has no tokens, and that is its problem.
result<token_file> read_token_file(const std::string& path);

}  // namespace troupe::cli
