#pragma once

// A cluster's servers can outlast their coordinator, or stop while it is away. So the coordinator
// keeps each server's writers in the store, and its successor tells them if their state is gone.

#include <map>
#include <set>
#include <string>

#include "actors/runtime/io_services.hpp"
#include "protocol/sharing/ownership.hpp"

namespace troupe::actors {

/// By the server's name.
using writers_by_server = std::map<std::string, std::set<protocol::client_id>>;

/// Leaves out the servers that have none. Blocks.
writers_by_server load_writers(transports::store& store, const config& loaded);

void save_writers(const io_services& io, const config& loaded, const std::string& server,
                  const std::set<protocol::client_id>& writers);

}  // namespace troupe::actors
