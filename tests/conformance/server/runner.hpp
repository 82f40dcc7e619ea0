#pragma once

#include <cstddef>
#include <string>

#include "tests/support/process.hpp"

namespace troupe::test {

/// Waits for a program to say where it serves MCP.
std::string served_url(process& server);

/// Runs a revision's server scenarios, and checks that there are `scored` that count and that each
/// has a successful check, and no failure or warning. So must the unscored ones that apply.
void check_server_scenarios(const std::string& url, const std::string& revision,
                            std::size_t scored);

}  // namespace troupe::test
