#pragma once

#include <string>

#include <troupe/config.hpp>

namespace troupe::configuration {

/// Where a user's things live: all in `TROUPE_HOME` if that is set, otherwise by the XDG rules.
/// Each is absolute and need not exist. Fails with `config` if `environment` names no home.
result<std::string> user_config_path(const string_map& environment);
result<std::string> store_path(const string_map& environment);
/// For history and logs.
result<std::string> state_dir(const string_map& environment);

/// A project's file in Troupe's format, and the one that it shares with Claude Code.
std::string project_config_path(const std::string& project_dir);
std::string shared_project_config_path(const std::string& project_dir);

}  // namespace troupe::configuration
