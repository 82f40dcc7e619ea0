#pragma once

#include <array>
#include <string>

#include "transports/os/file_identity.hpp"

namespace troupe::transports {

/// The `-wal` and `-shm` files beside a store. SQLite finds them by name alone, so a new store
/// would take over those of a removed store while other processes still use them.
class wal_files {
 public:
  explicit wal_files(const std::string& store)
      : files_{file_identity{store + "-wal"}, file_identity{store + "-shm"}} {}

  void note() {
    for (auto& file : files_) file.note();
  }

  void remove() {
    for (auto& file : files_) file.remove();
  }

 private:
  std::array<file_identity, 2> files_;
};

}  // namespace troupe::transports
