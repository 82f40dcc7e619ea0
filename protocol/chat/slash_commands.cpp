#include "protocol/chat/slash_commands.hpp"

#include <algorithm>
#include <cctype>

#include "protocol/chat/records.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {

std::optional<slash_command> read_slash_command(std::string_view prompt) {
  prompt = trim(prompt);
  if (!prompt.starts_with('/')) return std::nullopt;
  const auto name = prompt.substr(1, prompt.find_first_of(" \t\r\n") - 1);
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == ':';
  };
  if (name.empty() || !std::ranges::all_of(name, is_plain)) return std::nullopt;
  return slash_command{std::string{name}, std::string{trim(prompt.substr(name.size() + 1))}};
}

std::optional<result<chat_changes>> changes_asked_by(const slash_command& command) {
  const auto& [name, argument] = command;
  if (name != "model" && name != "effort" && name != "mode") return std::nullopt;
  chat_changes changes;
  if (argument.empty()) return changes;
  if (name == "mode") {
    const auto mode = read_chat_mode(argument);
    if (!mode) return mode.error();
    changes.mode = *mode;
  } else {
    (name == "model" ? changes.model : changes.effort) = argument == "default" ? "" : argument;
  }
  if (const auto checked = check_changes(changes); !checked) return checked.error();
  return changes;
}

std::string describe_options(const chat_options& options) {
  const auto or_default = [](const std::string& value) {
    return value.empty() ? "default" : value;
  };
  return "Model: " + or_default(options.model) + ". Effort: " + or_default(options.effort) +
         ". Mode: " + std::string{name_of(options.mode)} + ". Account: " + options.account + '.';
}

}  // namespace troupe::protocol
