#pragma once

#include "actors/runtime/io_services.hpp"
#include "actors/runtime/values.hpp"

namespace troupe::actors {

/// Gives a local server's launch as `host_options::on_launch` leaves it. Blocks.
result<protocol::launch> apply_launch_hook(const io_services& io, const server_spec& spec,
                                           protocol::launch target);

}  // namespace troupe::actors
