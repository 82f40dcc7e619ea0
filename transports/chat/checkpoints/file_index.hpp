#pragma once

// The index remembers each file's `stat` from a project's last snapshot, so that the next one reads
// only the files that have changed. It is a cache, and may be deleted at any time.

#include <cstdint>
#include <string>
#include <vector>

#include "protocol/chat/checkpoints/snapshot.hpp"

namespace troupe::transports {

/// Changes whenever a file's content does.
struct file_stamp {
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  /// In nanoseconds since 1970.
  std::int64_t modified = 0;
  std::int64_t changed = 0;

  bool operator==(const file_stamp&) const = default;
};

/// A path of the project, with all that is below it.
struct index_node {
  std::string name;
  file_stamp stamp;
  protocol::file_state state;
  /// Sorted bytewise by name.
  std::vector<index_node> children;
};

/// Gives an empty node if the file is missing or damaged.
index_node load_index(const std::string& path);

/// Throws on failure.
void save_index(const std::string& path, const index_node& root);

}  // namespace troupe::transports
