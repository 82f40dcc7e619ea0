#include "apps/keeper/process_tree.hpp"

#include <dirent.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace troupe::keeper {

bool process_tree::read() {
  // The keeper's own list is read last too, since it takes the children of whoever ends meanwhile.
  for (std::size_t next = 0; add_children_of(getpid()) && size_ < capacity;) {
    if (next == size_) return true;
    while (next < size_) add_children_of(members_[next++]);
  }
  return false;
}

bool process_tree::add_children_of(pid_t parent) {
  char path[64];
  std::snprintf(path, sizeof path, "/proc/%d/task", parent);
  DIR* threads = opendir(path);
  if (threads == nullptr) return false;
  bool listed = false;
  while (const dirent* entry = readdir(threads)) {
    const long thread = std::strtol(entry->d_name, nullptr, 10);
    std::snprintf(path, sizeof path, "/proc/%d/task/%ld/children", parent, thread);
    FILE* children = thread > 0 ? std::fopen(path, "re") : nullptr;
    if (children == nullptr) continue;
    listed = true;
    for (pid_t child = 0; std::fscanf(children, "%d", &child) == 1;) add(child);
    std::fclose(children);
  }
  closedir(threads);
  return listed;
}

void process_tree::add(pid_t pid) {
  for (const pid_t known : *this) {
    if (known == pid) return;
  }
  if (size_ < capacity && pid > 1) members_[size_++] = pid;
}

}  // namespace troupe::keeper
