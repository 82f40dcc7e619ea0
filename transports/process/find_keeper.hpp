#pragma once

#include <string>

namespace troupe::transports {

/// The path of `troupe-keeper`, found from where this code was loaded.
std::string find_keeper();

}  // namespace troupe::transports
