#include "config/values/command_line.hpp"

#include <utility>

#include "config/failure.hpp"
#include "config/values/variables.hpp"
#include "protocol/text/ascii.hpp"

namespace troupe::configuration {

result<std::vector<std::string>> split_command_line(std::string_view line) {
  const auto needs_shell = config_error(
      R"(needs a shell; use "command": "sh" with "args": ["-c", ...], and "env" for variables)");
  if (const auto equals = line.find('=');
      equals != std::string_view::npos && is_variable_name(line.substr(0, equals)))
    return needs_shell;

  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (quote == 0 && protocol::is_one_of(c, " \t\r\n")) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (const auto found = leading_reference(line.substr(at))) {
      words.back() += line.substr(at, found->length);
      at += found->length - 1;
    } else if (quote == 0 && protocol::is_one_of(c, "|&;<>`")) {
      return needs_shell;
    } else if (quote == 0 ? protocol::is_one_of(c, "\"'") : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (c == '\\' && quote != '\'' && at + 1 < line.size() &&
               protocol::is_one_of(line[at + 1], quote == 0 ? " \"'" : "\"")) {
      words.back() += line[++at];
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) return config_error("names no file, and as a command line has an unclosed quote");
  return words;
}

}  // namespace troupe::configuration
