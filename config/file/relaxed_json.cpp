#include "config/file/relaxed_json.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "protocol/json/validate.hpp"
#include "protocol/text/ascii.hpp"

namespace troupe::configuration {
namespace {

constexpr std::size_t max_depth = 256;

bool is_escape(std::string_view rest) {
  if (!rest.starts_with('u'))
    return !rest.empty() && protocol::is_one_of(rest.front(), "\"\\/bfnrt");
  return rest.size() > 4 &&
         rest.substr(1, 4).find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

/// Moves `at` from a string's opening quote to just past its closing one.
std::optional<syntax_error> skip_string(std::string_view text, std::size_t& at) {
  const auto start = at;
  for (++at; at < text.size() && !protocol::is_one_of(text[at], "\r\n"); ++at) {
    if (text[at] == '"') {
      ++at;
      return std::nullopt;
    }
    if (static_cast<unsigned char>(text[at]) < ' ')
      return syntax_error{at,
                          "a tab or control character in a string must be written as an escape"};
    if (text[at] == '\\' && !is_escape(text.substr(++at)))
      return syntax_error{at - 1, "a backslash in a string must be doubled"};
  }
  return syntax_error{start, "this string has no closing quote on its line"};
}

/// Moves `at` past a number, `true`, `false` or `null`, and explains anything else.
std::optional<syntax_error> skip_word(std::string_view text, std::size_t& at) {
  const auto rest = text.substr(at);
  const auto word =
      rest.substr(0, std::min(rest.size(), rest.find_first_not_of("+-.0123456789Eaeflnrstu")));
  const auto extent = protocol::measure_json(word, 1);
  const bool whole = word.size() == rest.size() || !protocol::is_alphanumeric(rest[word.size()]);
  if (!word.empty() && whole && extent.verdict == protocol::json_verdict::valid &&
      extent.end == word.size()) {
    at += word.size();
    return std::nullopt;
  }
  if (rest.starts_with('#')) return syntax_error{at, "a comment starts with //, not #"};
  if (rest.starts_with("```")) return syntax_error{at, "remove this Markdown fence"};
  for (const std::string_view quote : {"'", "\u2018", "\u2019", "\u201C", "\u201D", "\u201E"})
    if (rest.starts_with(quote)) return syntax_error{at, "strings need plain double quotes (\")"};
  if (rest.front() < ' ' || rest.front() > '~')
    return syntax_error{at, "an invisible or non-ASCII character stands outside a string"};
  return syntax_error{at, "expected a string in double quotes, a number, true, false or null"};
}

std::optional<syntax_error> blank_out(std::string& text) {
  char previous = ',';
  auto comma_after_value = std::string_view::npos;
  for (std::size_t at = 0; at < text.size();) {
    const auto filler = filler_length(std::string_view{text}.substr(at));
    if (filler == std::string_view::npos) return syntax_error{at, "this comment has no closing */"};
    if (filler > 0) {
      std::fill_n(text.data() + at, filler, ' ');
      at += filler;
      continue;
    }
    const char first = text[at];
    if (protocol::is_one_of(first, "]}") && comma_after_value != std::string_view::npos)
      text[comma_after_value] = ' ';
    comma_after_value =
        first == ',' && !protocol::is_one_of(previous, "[{:,") ? at : std::string_view::npos;
    previous = first;
    if (protocol::is_one_of(first, "[]{}:,")) {
      ++at;
    } else if (auto failure = first == '"' ? skip_string(text, at) : skip_word(text, at)) {
      return failure;
    }
  }
  return std::nullopt;
}

std::string explain_stop(std::string_view text, std::size_t at) {
  if (at >= text.size()) return "the file ends before every { and [ is closed";
  if (protocol::is_one_of(text[at], "]}:,")) return std::string{"unexpected '"} + text[at] + "'";
  return "expected a comma, a colon or a name in double quotes before this";
}

}  // namespace

std::size_t filler_length(std::string_view rest) {
  if (protocol::is_one_of(rest.front(), " \t\r\n")) return 1;
  if (rest.starts_with("//")) return std::min(rest.find_first_of("\r\n"), rest.size());
  if (rest.starts_with("/*")) {
    const auto end = rest.find("*/", 2);
    return end == std::string_view::npos ? std::string_view::npos : end + 2;
  }
  constexpr std::array<std::string_view, 4> odd_spaces{"\u00A0", "\u202F", "\u200B", "\uFEFF"};
  for (const auto space : odd_spaces)
    if (rest.starts_with(space)) return space.size();
  return 0;
}

std::optional<syntax_error> make_strict(std::string& text) {
  if (const auto nul = text.find('\0'); nul != std::string_view::npos)
    return syntax_error{nul, "a NUL byte; save the file as UTF-8 text"};
  if (auto failure = blank_out(text)) return failure;
  const auto start = text.find_first_not_of(' ');
  if (start == std::string_view::npos) return std::nullopt;
  if (text[start] != '{') return syntax_error{start, "the file must hold one object, within { }"};

  const auto extent = protocol::measure_json(std::string_view{text}.substr(start), max_depth);
  const auto next = std::min(text.find_first_not_of(' ', start + extent.end), text.size());
  if (extent.verdict == protocol::json_verdict::too_deep)
    return syntax_error{next,
                        "nested deeper than the limit of " + std::to_string(max_depth) + " levels"};
  if (extent.verdict == protocol::json_verdict::malformed)
    return syntax_error{next, explain_stop(text, next)};
  if (next == text.size()) return std::nullopt;
  const auto second = text.find_first_not_of(" ,", next);
  if (second != std::string_view::npos && text[second] == '{')
    return syntax_error{second, "a second JSON document starts here; merge it into the first"};
  return syntax_error{next, "text follows the closing }; is there one } too many?"};
}

}  // namespace troupe::configuration
