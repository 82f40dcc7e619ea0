#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <vector>

namespace troupe::transports {

/// The TCP ports on which these processes listen, each with one of its processes.
std::map<std::uint16_t, pid_t> listening_ports(const std::vector<pid_t>& processes);

}  // namespace troupe::transports
