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
  const auto own = resident_.find(root);
  auto bytes = own != resident_.end() ? own->second : 0;
  for (auto [child, end] = children_.equal_range(root); child != end; ++child)
    bytes += of_tree(child->second);
  return bytes;
}

}  // namespace troupe::transports
