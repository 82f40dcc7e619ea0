#include "apps/troupe/commands/serving/token_file.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include "config/file/encoding.hpp"
#include "config/file/read.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

/// Gives what is wrong with the list, if anything.
std::string read_patterns(const std::string& list, std::vector<std::string>& patterns) {
  if (list.empty() || list.ends_with(','))
    return "allow= needs patterns, with no space after a comma";
  std::istringstream parts{list};
  for (std::string pattern; std::getline(parts, pattern, ',');) {
    if (pattern.find("__") == std::string::npos && pattern.find('*') == std::string::npos)
      return "a pattern matches server__tool, so a whole server is SERVER__*";
    if (pattern.find_first_of("\"'") != std::string::npos) return "patterns take no quotes";
    patterns.push_back(std::move(pattern));
  }
  return {};
}

std::string read_token_line(std::istream& words, access_token& token) {
  if (token.secret.starts_with("name=") || token.secret.starts_with("allow="))
    return "the token comes first";
  if (!std::ranges::all_of(token.secret, [](char c) { return c > ' ' && c < 0x7f; }))
    return "a token can have only visible ASCII characters";
  std::vector<std::string> patterns;
  for (std::string word; words >> word && !word.starts_with('#');) {
    const auto value = word.substr(word.find('=') + 1);
    if (word.starts_with("name=") && !value.empty()) {
      token.name = value;
    } else if (word.starts_with("allow=")) {
      if (auto problem = read_patterns(value, patterns); !problem.empty()) return problem;
    } else if (word == "chat") {
      token.chat = true;
    } else {
      return "after the token can come only name=NAME, allow=GLOB,... and chat";
    }
  }
  if (!patterns.empty()) token.allow = std::move(patterns);
  return {};
}

}  // namespace

result<token_file> read_token_file(const std::string& path) {
  const auto shown = protocol::escape_line(path);
  auto content = configuration::read_file(path);
  if (!content) return content.error();
  if (content->kind == configuration::file_kind::missing)
    return token_file{{}, {shown + ": there is no such file"}};
  auto decoded = configuration::decode(std::move(content->bytes), path);
  if (!decoded) return decoded.error();
  auto& text = decoded->text;
  for (std::size_t at = 0; (at = text.find('\r', at)) != std::string::npos;)
    text[at] = text[at + 1] == '\n' ? ' ' : '\n';

  token_file found;
  std::set<std::string> secrets;
  std::istringstream lines{text};
  std::size_t number = 0;
  for (std::string line; ++number, std::getline(lines, line);) {
    std::istringstream words{line};
    access_token token{.name = "line-" + std::to_string(number)};
    if (!(words >> token.secret) || token.secret.starts_with('#')) continue;
    auto problem = read_token_line(words, token);
    if (!secrets.insert(token.secret).second) problem = "this token is on an earlier line too";
    if (problem.empty())
      found.tokens.push_back(std::move(token));
    else
      found.problems.push_back(std::string{shown}
                                   .append(":")
                                   .append(std::to_string(number))
                                   .append(": ")
                                   .append(problem));
  }
  return found;
}

}  // namespace troupe::cli
