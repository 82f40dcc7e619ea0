#include "apps/troupe/migration/adopt/obstacles.hpp"

#include <filesystem>

#include "apps/troupe/migration/programs.hpp"
#include "config/hosts/import.hpp"
#include "config/hosts/wrapped.hpp"
#include "config/values/placeholders.hpp"

namespace troupe::cli::adoption {
namespace {

/// The relay runs in the entry's environment. These would change how it loads, or which files the
/// daemon uses.
constexpr std::string_view relay_variables[] = {"HOME",          "LD_LIBRARY_PATH", "LD_PRELOAD",
                                                "TROUPE_HOME",   "XDG_CONFIG_HOME", "XDG_DATA_HOME",
                                                "XDG_STATE_HOME"};

std::string obstacle_in_command(const configuration::entry_draft& entry) {
  const auto& command = entry.command;
  if (command.empty()) return "it has no command of its own";
  if (configuration::offers_troupe(entry)) return "it is Troupe";
  if (configuration::wraps_a_command(entry)) return "it is adopted already";
  if (is_windows_command(command)) return "it is a Windows command";
  if (command.starts_with('~'))
    return "its host may fill in ~ only for a command; write the path out";
  std::error_code ignored;
  if (command.find_first_of(" \t") != std::string::npos &&
      !(command.starts_with('/') && std::filesystem::exists(command, ignored)))
    return "its command is a whole command line; put the arguments in \"args\"";
  if (!entry.args.empty() && entry.holder["args"].empty() && entry.holder["command"].empty())
    return "its command and its arguments stand apart";
  return {};
}

}  // namespace

std::string obstacle_to(const configuration::entry_draft& entry, const std::string& program) {
  if (!entry.obstacle.empty()) return entry.obstacle;
  if (entry.transport != transport_kind::stdio) return "it is a remote server";
  if (entry.sandbox || entry.memory_limit) return "it would lose its sandbox or memoryLimit";
  if (!entry.problem.empty()) return "its entry is invalid: " + entry.problem;
  if (auto found = obstacle_in_command(entry); !found.empty()) return found;
  if (entry.name.starts_with('-') || entry.name == "++" ||
      configuration::has_placeholder(entry.syntax, entry.name))
    return "its name would not come through as an argument";
  if (configuration::has_placeholder(entry.syntax, program))
    return "its host would take part of Troupe's path for a variable";
  for (const auto name : relay_variables)
    if (entry.env.contains(name))
      return "it sets " + std::string{name} + ", which Troupe would get too";
  if (!program.starts_with('/') && entry.env.contains("PATH"))
    return "it sets PATH, on which `troupe` may not be";
  return {};
}

std::string obstacle_in_rules(const configuration::entry_draft& entry, const std::string& program,
                              const configuration::host_servers& rules, std::string_view host) {
  if (rules.has_broken_rules)
    return "a file that may restrict " + std::string{host} + "'s servers cannot be read";
  // In the current project, and in one that has no rules of its own.
  for (const bool in_project : {true, false}) {
    const auto is_allowed = [&](server_config candidate) {
      std::vector<std::string> ignored;
      candidate.enabled = true;
      candidate.from_project = in_project;
      for (const auto& policy : rules.policies) policy(candidate, ignored);
      return candidate.enabled;
    };
    server_config plain = entry;
    configuration::unwrap(plain);
    auto wrapped = plain;
    wrapped.args.insert(wrapped.args.begin(), {"attach", entry.name, "--", plain.command});
    wrapped.command = program;
    if (const bool allowed = is_allowed(plain); allowed != is_allowed(wrapped))
      return std::string{host} + (allowed ? " allows" : " denies") +
             " it by its command line, which is not the same behind Troupe";
  }
  return {};
}

}  // namespace troupe::cli::adoption
