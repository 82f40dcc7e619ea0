#include "services/chat/engines/account_files.hpp"

#include <algorithm>
#include <fstream>
#include <system_error>

#include "protocol/lifecycle/error_context.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::services {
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

void write_account_file(const std::filesystem::path& file, std::string_view text,
                        std::filesystem::perms mode) {
  std::filesystem::create_directories(file.parent_path());
  const auto draft = file.string() + '.' + transports::random_secret();
  if (!(std::ofstream{draft} << text << std::flush))
    throw std::system_error(errno, std::generic_category(), "cannot write " + draft);
  std::filesystem::permissions(draft, mode);
  std::filesystem::rename(draft, file);
}

void delete_files_named_after(const std::filesystem::path& folder, const std::string& session,
                              int levels) {
  delete_files_if(
      folder, [&](const std::string& name) { return name.starts_with(session); }, levels);
}

void delete_files_if(const std::filesystem::path& folder,
                     const std::function<bool(const std::string& name)>& fits, int levels) {
  // Other chats' engines make and remove folders meanwhile.
  std::error_code gone;
  for (const auto& entry : std::filesystem::directory_iterator{folder, gone}) {
    if (fits(entry.path().filename()))
      std::filesystem::remove_all(entry.path());
    else if (levels > 1 && entry.is_directory(gone))
      delete_files_if(entry.path(), fits, levels - 1);
  }
}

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

}  // namespace troupe::services
