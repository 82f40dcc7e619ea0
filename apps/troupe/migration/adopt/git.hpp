#pragma once

#include <cstdint>
#include <string>

#include <troupe/config.hpp>

namespace troupe::cli::adoption {

enum class tracking : std::uint8_t {
  untracked,
  tracked,
  /// The file is in a repository, and Git is missing or would not say.
  unknown,
};

/// Of the file that `path` leads to. Runs Git only if that is in a repository.
tracking tracking_of(const std::string& path, const string_map& environment);

}  // namespace troupe::cli::adoption
