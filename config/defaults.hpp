#pragma once

#include <string>

#include <troupe/config.hpp>

namespace troupe::configuration {

/// Fills in what a configuration made by hand left unset: the process's environment and directory.
/// Makes `project_dir` absolute, and gives each invalid entry its `problem`.
void complete(config& configuration);

/// `path` as seen from the process's directory. Symbolic links are kept.
std::string absolute_path(const std::string& path);

/// What is wrong with an entry; empty if nothing is.
std::string check(const server_config& entry);

}  // namespace troupe::configuration
