#pragma once

// Each line of a token file is `TOKEN [name=NAME] [allow=GLOB,...] [chat] [admin] [metrics]`, a `#`
// comment, or empty. `sha256:DIGEST` may stand for the token.

#include <string>
#include <string_view>
#include <vector>

#include <troupe/gateway.hpp>

namespace troupe::cli {

/// A line that has a token.
struct token_line {
  /// With a digest and a name in any case, and never with the secret.
  access_token token;
  /// Whether the line has the secret itself.
  bool is_plain = false;
  /// What is wrong with the line, with its number, and none of its text. Empty if nothing is.
  std::string problem;
  /// Where it stands in the text, with its line break.
  std::size_t begin = 0, end = 0;
};

/// What a token allows if it names no patterns: everything, or nothing if it is an operator's.
std::vector<std::string> default_patterns_of(const access_token& token);

std::vector<token_line> parse_token_lines(std::string_view text);

/// The line for a token that has a digest and a name, with its line break. Fails with `usage` if it
/// would not be read back as that token.
result<std::string> format_token_line(const access_token& token);

/// What was read from a token file.
struct token_file {
  std::vector<token_line> lines;
  /// Those that a gateway may admit.
  std::vector<access_token> tokens;
  /// Why the others were left out. These never quote a line, which may hold a secret.
  std::vector<std::string> problems;
};

/// A file that is missing, or that other users can write, gives no tokens and a problem. If they
/// can read it, only the tokens that are stored as digests count.
result<token_file> read_token_file(const std::string& path);

}  // namespace troupe::cli
