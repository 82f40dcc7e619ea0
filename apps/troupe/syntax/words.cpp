#include "apps/troupe/syntax/words.hpp"

#include "protocol/text/ascii.hpp"

namespace troupe::cli {
namespace {

using protocol::is_one_of;

constexpr std::string_view blanks = " \t\r\n";

}  // namespace

split_line split_words(std::string_view line) {
  split_line out;
  for (const char c : line) {
    if (out.open_quote == 0 && !out.open_escape && is_one_of(c, blanks)) {
      out.in_word = false;
      continue;
    }
    if (!out.in_word) {
      out.in_comment = c == '#';
      if (out.in_comment) break;
      out.words.emplace_back();
      out.in_word = true;
    }
    auto& word = out.words.back();
    if (out.open_escape) {
      if (out.open_quote == '"' && !is_one_of(c, "\"\\$`")) word += '\\';
      word += c;
      out.open_escape = false;
    } else if (c == '\\' && out.open_quote != '\'') {
      out.open_escape = true;
    } else if (out.open_quote == 0 && is_one_of(c, "'\"")) {
      out.open_quote = c;
    } else if (out.open_quote != 0 && c == out.open_quote) {
      out.open_quote = 0;
    } else {
      word += c;
    }
  }
  return out;
}

std::string quote_for(std::string_view text, char open_quote) {
  std::string out;
  for (const char c : text) {
    if (open_quote == '\'') {
      if (c == '\'') out += R"('\')";
    } else if (is_one_of(c, "\"\\") ||
               (open_quote == 0 && (is_one_of(c, "'#") || is_one_of(c, blanks)))) {
      out += '\\';
    }
    out += c;
  }
  return out;
}

}  // namespace troupe::cli
