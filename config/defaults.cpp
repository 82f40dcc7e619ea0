#include "config/defaults.hpp"

#include <unistd.h>

#include <filesystem>

#include "config/fault.hpp"
#include "config/policy/overlays.hpp"

namespace troupe::configuration {
namespace {

namespace fs = std::filesystem;

string_map process_environment() {
  string_map variables;
  for (char** next = environ; next != nullptr && *next != nullptr; ++next) {
    const std::string_view variable{*next};
    if (const auto equals = variable.find('='); equals != std::string_view::npos && equals > 0)
      variables.emplace(variable.substr(0, equals), variable.substr(equals + 1));
  }
  return variables;
}

}  // namespace

std::string absolute_path(const std::string& path) {
  std::error_code failure;
  const auto whole = fs::absolute(path.empty() ? "." : path, failure);
  if (failure) return path;
  // `..` stays, because a symbolic link before it decides where it leads.
  fs::path tidy;
  for (const auto& part : whole)
    if (!part.empty() && part != ".") tidy /= part;
  return tidy;
}

void complete(config& configuration) {
  if (!configuration.environment) configuration.environment = process_environment();
  configuration.project_dir = absolute_path(configuration.project_dir);
  std::error_code failure;
  if (const auto real = fs::canonical(configuration.project_dir, failure); !failure)
    configuration.project_dir = real;
  for (auto& entry : configuration.servers)
    if (entry.problem.empty() && !is_overlay(entry)) entry.problem = check(entry);
}

std::string check(const server_config& entry) {
  const auto found = find_fault(entry);
  return found ? describe(*found) : std::string{};
}

}  // namespace troupe::configuration
