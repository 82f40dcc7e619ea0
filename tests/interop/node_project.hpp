#pragma once

#include <string>
#include <vector>

#include <troupe/config.hpp>

#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"

namespace troupe::test {

/// A temporary project and home, from which Node runs the pinned packages without a network.
/// Throws if Node or the packages are not installed.
class node_project {
 public:
  node_project();

  /// Entries for a configuration file. `memory_through_npx` is how people usually write one.
  static json everything();
  json filesystem() const;
  json memory() const;
  json memory_through_npx() const;
  static json modern();

  /// Each writes the configuration file first. `servers` maps names to entries.
  config load(const json& servers) const;
  command troupe_command(const json& servers, const std::vector<std::string>& words) const;

  /// Runs a script of this folder.
  command node_command(const std::string& script, const std::vector<std::string>& words) const;

  temp_dir project;
  temp_dir home;

 private:
  std::string write_configuration(const json& servers) const;
  command isolated(std::vector<std::string> argv, const std::vector<std::string>& more) const;

  string_map environment_;
};

/// Arguments for the memory server's `create_entities`, a tool that writes.
json new_entity(const std::string& name);

}  // namespace troupe::test
