#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <string>

#include "transports/os/files.hpp"

namespace troupe::transports {

/// Remembers which file has a path, in order to notice when it is removed or replaced.
class file_identity {
 public:
  explicit file_identity(std::string path) : path_(std::move(path)) {}

  /// Remembers which file has the path now, unless one is remembered already.
  void note() {
    if (!noted_) noted_ = open_reference(path_);
  }

  void forget() { noted_ = {}; }

  /// Whether the path leads to the noted file.
  bool is_in_place() const {
    struct stat then {};
    struct stat now {};
    return fstat(noted_.get(), &then) == 0 && stat(path_.c_str(), &now) == 0 &&
           then.st_dev == now.st_dev && then.st_ino == now.st_ino;
  }

  /// Whether a file was noted, and the path no longer leads to it.
  bool has_moved() const { return noted_ && !is_in_place(); }

  /// Removes the noted file, and never one that has taken its path.
  void remove() const {
    if (is_in_place()) unlink(path_.c_str());
  }

 private:
  const std::string path_;
  unique_fd noted_;
};

}  // namespace troupe::transports
