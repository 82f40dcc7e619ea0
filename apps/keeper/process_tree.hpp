#pragma once

#include <sys/types.h>

#include <cstddef>

namespace troupe::keeper {

/// The keeper's descendants, from the kernel's lists of children. A search of all processes by each
/// of a thousand keepers would take minutes.
class process_tree {
 public:
  /// False if the kernel keeps no such lists, or the tree is too large.
  bool read();

  const pid_t* begin() const { return members_; }
  const pid_t* end() const { return members_ + size_; }

 private:
  static constexpr std::size_t capacity = 1024;

  /// False if there is no list.
  bool add_children_of(pid_t parent);
  void add(pid_t pid);

  pid_t members_[capacity] = {};
  std::size_t size_ = 0;
};

}  // namespace troupe::keeper
