#pragma once

#include <troupe/host.hpp>

#include "actors/runtime/workspace/registry.hpp"

namespace troupe::actors {

/// Whether a barrier with these options still waits for the member.
bool is_awaited(const registered_server& server, const ready_options& options);

/// Whether it waits for any. The search begins at `last_pending` and leaves there the name that it
/// finds, so that asking after every report does not pass the same settled members again and again.
bool is_awaited(const server_registry& servers, const ready_options& options,
                std::string& last_pending);

/// How long such a barrier waits; zero for no limit.
milliseconds barrier_timeout(const server_registry& servers, const ready_options& options,
                             const settings& rules);

/// Without the duration.
ready_report report_on(const server_registry& servers, const ready_options& options);

/// As `member::info`, but counts a server that has been told to start as connecting.
server_info present_info(const registered_server& server);

}  // namespace troupe::actors
