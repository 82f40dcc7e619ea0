#include "apps/troupe/commands/serving/token_file.hpp"

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>

#include "apps/troupe/commands/serving/file_exposure.hpp"
#include "apps/troupe/syntax/command.hpp"
#include "apps/troupe/terminal/style.hpp"
#include "config/file/encoding.hpp"
#include "config/file/last_read.hpp"
#include "protocol/gateway/tokens.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

constexpr std::string_view digest_prefix = "sha256:";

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

std::string read_token_options(std::istream& words, access_token& token) {
  std::vector<std::string> patterns;
  for (std::string word; words >> word && !word.starts_with('#');) {
    const auto value = word.substr(word.find('=') + 1);
    if (word.starts_with("name=") && !value.empty()) {
      token.name = value;
    } else if (word.starts_with("allow=")) {
      if (auto problem = read_patterns(value, patterns); !problem.empty()) return problem;
    } else if (word == "chat") {
      token.chat = true;
    } else if (word == "admin") {
      token.admin = true;
    } else if (word == "metrics") {
      token.metrics = true;
    } else {
      return "after the token can come only name=NAME, allow=GLOB,..., chat, admin and metrics";
    }
  }
  token.allow = patterns.empty() ? default_patterns_of(token) : std::move(patterns);
  return {};
}

std::string read_token_line(const std::string& first, std::istream& words, token_line& line) {
  line.is_plain = !protocol::lower_case(first).starts_with(digest_prefix);
  const auto digest = protocol::digest_of(
      line.is_plain ? access_token{.secret = first}
                    : access_token{.digest = first.substr(digest_prefix.size())});
  // Even a wrong line gets an id of its own, so that it can be removed alone.
  line.token.digest = digest ? *digest : protocol::sha256_hex(first);
  line.token.name = protocol::token_id(line.token.digest);
  auto problem = read_token_options(words, line.token);
  if (first.starts_with("name=") || first.starts_with("allow=")) return "the token comes first";
  if (!std::ranges::all_of(first, [](char c) { return c > ' ' && c < 0x7f; }))
    return "a token can have only visible ASCII characters";
  return digest ? problem : digest.error().message;
}

/// Just past the line break, which may be CR, LF or both.
std::size_t end_of_line(std::string_view text, std::size_t begin) {
  const auto end = text.find_first_of("\r\n", begin);
  if (end == std::string_view::npos) return text.size();
  return end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
}

}  // namespace

std::vector<std::string> default_patterns_of(const access_token& token) {
  return token.admin || token.metrics ? std::vector<std::string>{} : access_token{}.allow;
}

std::vector<token_line> parse_token_lines(std::string_view text) {
  std::vector<token_line> lines;
  std::set<std::string> digests;
  for (std::size_t end = 0, number = 1; end < text.size(); ++number) {
    token_line line{.begin = end};
    line.end = end = end_of_line(text, end);
    std::istringstream words{std::string{text.substr(line.begin, line.end - line.begin)}};
    std::string first;
    if (!(words >> first) || first.starts_with('#')) continue;
    line.problem = read_token_line(first, words, line);
    if (!digests.insert(line.token.digest).second)
      line.problem = "this token is on an earlier line too";
    if (!line.problem.empty()) line.problem.insert(0, std::to_string(number) + ": ");
    lines.push_back(std::move(line));
  }
  return lines;
}

result<std::string> format_token_line(const access_token& token) {
  const auto is_word = [](const std::string& text) {
    return !text.empty() && text.find_first_of(" \t") == std::string::npos &&
           protocol::escape_line(text) == text;
  };
  if (!is_word(token.name)) return usage_error("a token's name is one word, such as ada");
  auto line = std::string{digest_prefix} + token.digest + " name=" + token.name;
  if (token.allow != default_patterns_of(token)) {
    const auto list = join(token.allow, ",");
    if (!is_word(list))
      return usage_error("--allow takes patterns without spaces, such as files__*");
    std::vector<std::string> read;
    if (const auto problem = read_patterns(list, read); !problem.empty())
      return usage_error("--allow: " + problem);
    line += " allow=" + list;
  }
  return line + (token.chat ? " chat" : "") + (token.admin ? " admin" : "") +
         (token.metrics ? " metrics\n" : "\n");
}

result<token_file> read_token_file(const std::string& path) {
  const auto shown = protocol::escape_line(path);
  auto content = configuration::read_config_file(std::filesystem::absolute(path));
  if (!content) return content.error();
  if (content->kind == configuration::file_kind::missing)
    return token_file{.problems = {shown + ": there is no such file"}};
  const auto decoded = configuration::decode(std::move(content->bytes), path);
  if (!decoded) return decoded.error();

  token_file found{parse_token_lines(decoded->text)};
  const auto exposed = exposure_of(path);
  if (exposed.writable)
    found.problems.push_back(shown +
                             ": other users can change this file, and so let themselves in; run "
                             "`chmod go-w` on it and on its folder");
  else if (exposed.readable && std::ranges::any_of(found.lines, &token_line::is_plain))
    found.problems.push_back(shown +
                             ": other users can read the tokens in this file; run `chmod 600` on "
                             "it, or replace them with `troupe token add`, which stores digests");
  for (const auto& line : found.lines) {
    if (!line.problem.empty())
      found.problems.push_back(shown + ':' + line.problem);
    else if (!exposed.writable && !(exposed.readable && line.is_plain))
      found.tokens.push_back(line.token);
  }
  return found;
}

}  // namespace troupe::cli
