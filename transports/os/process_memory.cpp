#include "transports/os/process_memory.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace troupe::transports {

process_memory::process_memory() {
  std::error_code failure;
  for (std::filesystem::directory_iterator each{"/proc", failure};
       !failure && each != std::filesystem::directory_iterator{}; each.increment(failure)) {
    const auto process =
        static_cast<pid_t>(std::strtol(each->path().filename().c_str(), nullptr, 10));
    if (process == 0) continue;
    std::ifstream status{each->path() / "status"};
    for (std::string line; std::getline(status, line);) {
      const auto number = [&] {
        return std::strtol(line.c_str() + line.find(':') + 1, nullptr, 10);
      };
      if (line.starts_with("PPid:")) children_.emplace(static_cast<pid_t>(number()), process);
      if (line.starts_with("VmRSS:")) resident_[process] = static_cast<std::size_t>(number()) << 10;
    }
  }
}

std::size_t process_memory::of_tree(pid_t root) const {
  std::size_t bytes = 0;
  for (const auto process : tree_of(root))
    if (const auto found = resident_.find(process); found != resident_.end())
      bytes += found->second;
  return bytes;
}

std::vector<pid_t> process_memory::tree_of(pid_t root) const {
  std::vector<pid_t> tree{root};
  for (std::size_t next = 0; next < tree.size() && next <= children_.size(); ++next)
    for (auto [child, end] = children_.equal_range(tree[next]); child != end; ++child)
      tree.push_back(child->second);
  return tree;
}

pid_t process_memory::parent_of(pid_t process) const {
  for (const auto& [parent, child] : children_)
    if (child == process) return parent;
  return 0;
}

}  // namespace troupe::transports
