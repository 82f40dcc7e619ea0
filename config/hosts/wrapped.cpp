#include "config/hosts/wrapped.hpp"

#include <algorithm>

#include "config/values/command_line.hpp"

namespace troupe::configuration {
namespace {

bool names_troupe(std::string_view command) {
  return command == "troupe" || command.ends_with("/troupe");
}

}  // namespace

bool is_wrapped(const server_config& entry) {
  return entry.transport == transport_kind::stdio && names_troupe(entry.command) &&
         entry.args.size() > wrapper_words && entry.args[0] == "attach" && entry.args[2] == "--";
}

void unwrap(server_config& entry) {
  while (is_wrapped(entry)) {
    entry.command = entry.args[wrapper_words];
    entry.args.erase(entry.args.begin(), entry.args.begin() + wrapper_words + 1);
  }
}

bool offers_troupe(const server_config& entry) {
  auto words = entry.args;
  words.insert(words.begin(), entry.command);
  if (entry.args.empty())
    if (auto split = split_command_line(entry.command)) words = std::move(*split);
  if (entry.transport != transport_kind::stdio || words.empty() || !names_troupe(words.front()))
    return false;
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  const bool has_own_servers = has("--") || std::ranges::any_of(words, [](const std::string& word) {
                                 return word.starts_with("--config");
                               });
  return (has("attach") || has("serve")) && !has_own_servers;
}

}  // namespace troupe::configuration
