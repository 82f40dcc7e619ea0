#pragma once

#include <memory>
#include <string>

#include "transports/connection.hpp"
#include "transports/memory_budget.hpp"
#include "transports/reactor.hpp"

namespace troupe::transports {

/// Runs each server as a child process under the keeper program at `keeper`.
std::shared_ptr<connector> make_stdio_connector(reactor& io, std::string keeper,
                                                std::shared_ptr<memory_budget> budget);

/// The path of `troupe-keeper`, found from where this code was loaded.
std::string find_keeper();

}  // namespace troupe::transports
