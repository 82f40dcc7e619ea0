#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <string>

#include "transports/unique_fd.hpp"

namespace troupe::transports {

/// The `-wal` and `-shm` beside a store. SQLite finds them by name alone, so it would give those of
/// a store that was removed to its successor, while others still use them.
class log_files {
 public:
  explicit log_files(const std::string& store)
      : files_{{{store + "-wal", {}}, {store + "-shm", {}}}} {}

  /// Remembers which files have these names now, unless that is known already.
  void note() {
    // Closing such a descriptor leaves SQLite's locks alone, and holding it keeps the inode taken.
    for (auto& [path, noted] : files_)
      if (!noted) noted = unique_fd{open(path.c_str(), O_PATH | O_CLOEXEC)};
  }

  /// Removes the noted files, and not any that have taken their names.
  void remove() {
    for (auto& [path, noted] : files_) {
      struct stat then {};
      struct stat now {};
      if (noted && fstat(noted.get(), &then) == 0 && stat(path.c_str(), &now) == 0 &&
          then.st_dev == now.st_dev && then.st_ino == now.st_ino)
        unlink(path.c_str());
      noted = {};
    }
  }

 private:
  struct file {
    std::string path;
    unique_fd noted;
  };
  std::array<file, 2> files_;
};

}  // namespace troupe::transports
