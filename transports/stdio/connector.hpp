#pragma once

#include <memory>
#include <string>

#include "protocol/wire/read_frames.hpp"
#include "transports/connection.hpp"
#include "transports/io/reactor.hpp"
#include "transports/memory_budget.hpp"

namespace troupe::transports {

/// Runs each server as a child process under the keeper program at `keeper`.
std::shared_ptr<connector> make_stdio_connector(reactor& io, std::string keeper,
                                                std::shared_ptr<memory_budget> budget,
                                                protocol::line_reader read = protocol::read_frames);

}  // namespace troupe::transports
