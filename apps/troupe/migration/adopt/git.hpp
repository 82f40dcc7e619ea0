#pragma once

#include <cstdint>
#include <string>

#include <troupe/config.hpp>

namespace troupe::cli::adoption {

/// Whether Git tracks a file.
enum class git_status : std::uint8_t {
  untracked,
  tracked,
  /// The file is in a repository, and Git is missing or would not say.
  unknown,
};

/// Follows symbolic links to the file. Runs Git only if it is in a repository.
git_status git_status_of(const std::string& path, const string_map& environment);

}  // namespace troupe::cli::adoption
