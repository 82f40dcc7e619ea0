#include "apps/troupe/editing/completion.hpp"

#include <algorithm>

#include "apps/troupe/syntax/words.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

std::vector<std::string> possible_words(const std::vector<std::string>& before,
                                        completion_context& context) {
  const command* target = nullptr;
  auto options = options_of(target, context.where);
  const parameter* awaited = nullptr;
  bool options_ended = false;
  for (const auto& word : before) {
    if (awaited != nullptr) {
      awaited = nullptr;
    } else if (!options_ended && word.starts_with('-')) {
      options_ended = word == "--";
      for (const auto& option : options)
        if (option.name == word && !option.placeholder.empty()) awaited = &option;
    } else if (target != nullptr) {
      context.operands.push_back(word);
    } else {
      target = find_command(word);
      if (target == nullptr) return {};
      options = options_of(target, context.where);
    }
  }
  if (awaited == nullptr && !options_ended && context.word.starts_with('-')) {
    std::vector<std::string> names(options.size());
    std::transform(options.begin(), options.end(), names.begin(),
                   [](const parameter& option) { return option.name; });
    return names;
  }
  if (awaited == nullptr && target == nullptr) return command_names(context.where);
  if (awaited == nullptr) awaited = operand_at(*target, context.operands.size());
  if (awaited == nullptr) return {};
  return awaited->complete != nullptr ? awaited->complete(context) : awaited->choices;
}

/// Never ends within a character.
std::string common_start(const std::string& a, const std::string& b) {
  std::size_t length = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
  while (length > 0 && (a[length] & 0xc0) == 0x80) --length;
  return a.substr(0, length);
}

}  // namespace

completion complete(std::string_view before_cursor, completion_context context) {
  auto line = split_words(before_cursor);
  if (line.in_comment || line.open_escape) return {};
  if (line.in_word) {
    context.word = line.words.back();
    line.words.pop_back();
  }
  auto words = possible_words(line.words, context);
  std::erase_if(words, [&](const std::string& word) { return !word.starts_with(context.word); });
  if (words.empty()) return {};
  std::sort(words.begin(), words.end());
  words.erase(std::unique(words.begin(), words.end()), words.end());

  completion out;
  for (const auto& word : words) out.candidates.push_back(protocol::escape_line(word));
  const auto agreed = common_start(words.front(), words.back());
  if (agreed.size() < context.word.size() || protocol::escape_line(agreed) != agreed) return out;
  out.insert = quote_for(agreed.substr(context.word.size()), line.open_quote);
  if (words.size() == 1 && !agreed.ends_with('=')) {
    if (line.open_quote != 0) out.insert += line.open_quote;
    out.insert += ' ';
  }
  return out;
}

}  // namespace troupe::cli
