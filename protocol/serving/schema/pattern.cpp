#include "protocol/serving/schema/pattern.hpp"

#include <stdexcept>

#include "protocol/text/utf8.hpp"

namespace troupe::protocol {
namespace {

std::wstring characters_of(std::string_view text) {
  std::wstring characters;
  while (!text.empty()) {
    const auto [code, length] = decode_utf8(text);
    characters += static_cast<wchar_t>(code == invalid_sequence ? replacement_character : code);
    text.remove_prefix(length);
  }
  return characters;
}

/// Within brackets, the library would take `\p{L}` for four characters.
bool has_unicode_class(std::string_view source) {
  for (std::size_t at = 0; (at = source.find('\\', at)) != std::string_view::npos; at += 2)
    if (const auto rest = source.substr(at + 1); rest.starts_with("p{") || rest.starts_with("P{"))
      return true;
  return false;
}

/// Throws for what the library would get wrong there: within a look-ahead, it takes the text to
/// begin where the look-ahead does.
bool has_look_ahead(std::string_view source) {
  bool found = false;
  bool in_brackets = false;
  bool at_start = true;
  std::size_t depth = 0;  // Of groups, from the outermost look-ahead inwards.
  for (std::size_t at = 0; at < source.size(); at += source[at] == '\\' ? 2 : 1) {
    const auto rest = source.substr(at);
    if (in_brackets || rest.front() == '[') {
      in_brackets = rest.front() != ']';
      at_start = at_start && depth > 0;
    } else if (rest.starts_with("(?=") || rest.starts_with("(?!")) {
      found = true;
      at_start = at_start && depth == 0;
      ++depth;
    } else if (depth == 0) {
      at_start = at_start && rest.front() == '^';
    } else if (rest.starts_with("\\b") || rest.starts_with("\\B") ||
               (rest.front() == '^' && !at_start)) {
      throw std::invalid_argument(
          "pattern " + std::string{source} +
          ": a look-ahead cannot have \\b or \\B, nor ^ unless it begins the pattern");
    } else if (rest.front() == '(') {
      ++depth;
    } else if (rest.front() == ')') {
      --depth;
    }
  }
  return found;
}

}  // namespace

schema_pattern::schema_pattern(std::string source) : source_(std::move(source)) {
  if (has_unicode_class(source_))
    throw std::invalid_argument("pattern " + source_ + ": \\p{...} is not supported");
  auto flags = std::wregex::ECMAScript;
#ifdef __GLIBCXX__
  flags |= std::regex_constants::__polynomial;  // Matches without recursion or backtracking.
#endif
  try {
    // Alone first, since brackets around it could make a wrong pattern right.
    regex_.assign(characters_of(source_), flags);
    if (has_look_ahead(source_)) return;
    // A search starts over at every character, which is quadratic.
    search_flags_ = std::regex_constants::match_continuous;
    regex_.assign(L"[\\s\\S]*(?:" + characters_of(source_) + L")", flags);
  } catch (const std::regex_error& wrong) {
    throw std::invalid_argument("pattern " + source_ + ": " + wrong.what());
  }
}

bool schema_pattern::is_found_in(std::string_view text) const {
  return std::regex_search(characters_of(text), regex_, search_flags_);
}

}  // namespace troupe::protocol
