#include "protocol/tools/search_words.hpp"

#include "protocol/text/ascii.hpp"
#include "protocol/text/utf8.hpp"

namespace troupe::protocol {
namespace {

constexpr std::string_view stop_words =
    " a an the this that these those is are was were be been do does did i me my we our you your it"
    " its of to in on at for from with by as into about and or what which who how when where there"
    " some something please can ";

bool is_cjk(char32_t code) {
  return (code >= 0x2E80 && code <= 0x9FFF) || (code >= 0xAC00 && code <= 0xD7AF);
}

}  // namespace

std::string split_camel_case(std::string_view text) {
  std::string split;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool before_lower = at + 1 < text.size() && is_lower(text[at + 1]);
    if (at > 0 && is_upper(text[at]) &&
        (is_lower(text[at - 1]) || (is_alphanumeric(text[at - 1]) && before_lower)))
      split += ' ';
    split += text[at];
  }
  return split;
}

std::string split_cjk(std::string_view text) {
  std::string split;
  split.reserve(text.size());
  while (!text.empty()) {
    const auto [code, length] = decode_utf8(text);
    if (is_cjk(code))
      split.append(" ").append(text.substr(0, length)).append(" ");
    else
      split.append(text.substr(0, length));
    text.remove_prefix(length);
  }
  return split;
}

std::vector<std::string> keywords_of(std::string_view query) {
  constexpr std::size_t most_bytes = 1024;
  constexpr std::size_t most_words = 32;
  std::vector<std::string> words;
  std::string word;
  for (const char c : split_cjk(query.substr(0, most_bytes)) + ' ') {
    if (is_alphanumeric(c) || static_cast<unsigned char>(c) > 0x7F) {
      word += c;
    } else if (!word.empty()) {
      if (stop_words.find(' ' + lower_case(word) + ' ') == std::string_view::npos)
        words.push_back(word);
      if (words.size() == most_words) break;
      word.clear();
    }
  }
  return words;
}

}  // namespace troupe::protocol
