#pragma once

#include <string>
#include <vector>

#include "protocol/launch.hpp"
#include "transports/process/keeper_contract.hpp"

namespace troupe::transports {

/// Appends what tells the keeper of `confined` to the entries of its environment.
void describe_confinement(const protocol::confinement& confined, std::vector<std::string>& entries);

/// The cause in a report about the sandbox or the memory limit.
std::string explain_confinement(keeper::report report);

}  // namespace troupe::transports
