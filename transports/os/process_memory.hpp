#pragma once

#include <sys/types.h>

#include <cstddef>
#include <map>

namespace troupe::transports {

/// The resident memory of every process at one moment.
class process_memory {
 public:
  process_memory();

  /// In bytes, for the process and its descendants, since a launcher such as `npx` is the parent of
  /// the real server. 0 for a process that is gone.
  std::size_t of_tree(pid_t root) const;

 private:
  std::map<pid_t, std::size_t> resident_;
  std::multimap<pid_t, pid_t> children_;
};

}  // namespace troupe::transports
