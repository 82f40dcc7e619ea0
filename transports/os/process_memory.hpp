#pragma once

#include <sys/types.h>

#include <cstddef>
#include <map>
#include <vector>

namespace troupe::transports {

/// The resident memory of every process at one moment.
class process_memory {
 public:
  process_memory();

  /// In bytes, for the process and its descendants, since a launcher such as `npx` is the parent of
  /// the real server. 0 for a process that is gone.
  std::size_t of_tree(pid_t root) const;
  /// The process and its descendants.
  std::vector<pid_t> tree_of(pid_t root) const;
  /// 0 for a process that is gone.
  pid_t parent_of(pid_t process) const;

 private:
  std::map<pid_t, std::size_t> resident_;
  std::multimap<pid_t, pid_t> children_;
};

}  // namespace troupe::transports
