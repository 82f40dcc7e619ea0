#pragma once

#include <functional>
#include <string>

#include <troupe/result.hpp>

namespace troupe::configuration {

/// Gives a file's new bytes for its old ones, which are none if it is missing. May run again,
/// as when another program has written the file meanwhile.
using file_change = std::function<result<std::string>(const std::string& bytes)>;

/// Replaces the file that `path` leads to in one step, keeping its mode and owner, or creates it
/// with mode 0600. A lock serialises the rewrites of all threads and processes. On failure the file
/// is untouched.
result<void> rewrite_file(const std::string& path, const file_change& change);

/// Fails with `config` if rewriting `path` would write outside the project. A cloned project
/// chooses its own symbolic links, so this must precede any edit of a project's file.
result<void> require_within_project(const std::string& path, const std::string& project_dir);

}  // namespace troupe::configuration
