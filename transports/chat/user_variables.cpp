#include "transports/chat/user_variables.hpp"

#include <algorithm>
#include <fstream>

#include "protocol/lifecycle/error_context.hpp"
#include "transports/chat/engine_files.hpp"

namespace troupe::transports {
namespace {

constexpr std::string_view variables_script = R"(#!/bin/sh
# Troupe's script for the engine's commands, which gives them the user's own variables.
eval "unset TROUPE_SHELL_SETUP; $TROUPE_SHELL_SETUP"
)";

bool is_shell_variable(const std::string& name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name,
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

}  // namespace

void install_variables_script(const std::filesystem::path& script) {
  std::string present;
  std::getline(std::ifstream{script}, present, '\0');
  if (present != variables_script)
    write_account_file(script, variables_script, std::filesystem::perms::owner_all);
}

std::string steps_to_restore(const string_map& users, const string_map& engines) {
  std::string steps;
  for (const auto& [name, value] : engines)
    if (!users.contains(name)) steps.append("unset ").append(name).append("\n");
  for (const auto& [name, value] : users) {
    const auto given = engines.find(name);
    if ((given == engines.end() || given->second != value) && is_shell_variable(name))
      steps.append("export ").append(name).append("=").append(protocol::shell_word(value)) += '\n';
  }
  return steps;
}

}  // namespace troupe::transports
