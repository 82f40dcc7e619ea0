#include "transports/os/listening_ports.hpp"

#include <array>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace troupe::transports {

std::map<std::uint16_t, pid_t> listening_ports(const std::vector<pid_t>& processes) {
  namespace fs = std::filesystem;
  std::map<std::string, pid_t> holders;
  for (const auto process : processes) {
    std::error_code failure, closed;
    for (fs::directory_iterator each{"/proc/" + std::to_string(process) + "/fd", failure};
         !failure && each != fs::directory_iterator{}; each.increment(failure))
      holders.emplace(fs::read_symlink(*each, closed), process);
  }
  std::map<std::uint16_t, pid_t> ports;
  for (const auto* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream rows{table};
    for (std::string row; std::getline(rows, row);) {
      // proc_net(5): the second field is the local address, the fourth the state, the tenth the
      // inode.
      std::array<std::string, 10> fields;
      std::istringstream words{row};
      for (auto& field : fields) words >> field;
      const auto holder = holders.find("socket:[" + fields[9] + ']');
      if (fields[3] == "0A" && holder != holders.end())
        ports.emplace(std::stoul(fields[1].substr(fields[1].find(':') + 1), nullptr, 16),
                      holder->second);
    }
  }
  return ports;
}

}  // namespace troupe::transports
