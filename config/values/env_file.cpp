#include "config/values/env_file.hpp"

#include <algorithm>
#include <optional>

#include "config/file/descriptor.hpp"
#include "config/file/encoding.hpp"
#include "config/file/read.hpp"
#include "protocol/text/ascii.hpp"

namespace troupe::configuration {
namespace {

void skip(std::string_view& rest, std::string_view characters) {
  rest.remove_prefix(std::min(rest.find_first_not_of(characters), rest.size()));
}

std::string_view take_until(std::string_view& rest, std::string_view stops) {
  const auto taken = rest.substr(0, rest.find_first_of(stops));
  rest.remove_prefix(taken.size());
  return taken;
}

/// A quoted value can span lines, as a private key does.
std::optional<std::string> take_quoted(std::string_view& rest) {
  const char quote = rest.front();
  std::string value;
  for (std::size_t at = 1; at < rest.size(); ++at) {
    if (rest[at] == quote) {
      rest.remove_prefix(at + 1);
      const auto after = protocol::trim(take_until(rest, "\r\n"));
      if (!after.empty() && !after.starts_with('#')) break;
      return value;
    }
    if (quote == '"' && rest[at] == '\\' && at + 1 < rest.size() &&
        protocol::is_one_of(rest[at + 1], "n\"\\")) {
      value += rest[++at] == 'n' ? '\n' : rest[at];
    } else if (!rest.substr(at).starts_with("\r\n")) {
      value += rest[at];
    }
  }
  return std::nullopt;
}

std::optional<std::string> take_value(std::string_view& rest) {
  auto unpadded = rest;
  skip(unpadded, " \t");
  if (unpadded.starts_with('"') || unpadded.starts_with('\'')) {
    rest = unpadded;
    return take_quoted(rest);
  }
  const auto line = take_until(rest, "\r\n");
  return std::string{protocol::trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))))};
}

}  // namespace

result<string_map> read_env_file(const std::string& path) {
  auto content = read_file(path);
  if (!content) return content.error();
  if (content->kind == file_kind::missing) return file_error(path, "there is no such file");
  const auto decoded = decode(std::move(content->bytes), path);
  if (!decoded) return decoded.error();

  const std::string_view text = decoded->text;
  string_map variables;
  for (auto rest = text; skip(rest, " \t\r\n"), !rest.empty();) {
    if (rest.starts_with('#')) {
      take_until(rest, "\r\n");
      continue;
    }
    const auto before = text.substr(0, text.size() - rest.size());
    if (rest.starts_with("export ")) take_until(rest, " ");
    const auto name = protocol::trim(take_until(rest, "=\r\n"));
    const bool named =
        !name.empty() && rest.starts_with('=') && std::ranges::all_of(name, [](char c) {
          return protocol::is_alphanumeric(c) || protocol::is_one_of(c, "_.-");
        });
    if (named) rest.remove_prefix(1);
    auto value = named ? take_value(rest) : std::nullopt;
    if (!value || value->find('\0') != std::string::npos)
      return file_error(path + ":" + std::to_string(1 + std::ranges::count(before, '\n')),
                        "expected NAME=value, with any quotes closed");
    variables.insert_or_assign(std::string{name}, std::move(*value));
  }
  return variables;
}

}  // namespace troupe::configuration
