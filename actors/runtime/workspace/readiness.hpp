#pragma once

#include <troupe/host.hpp>

#include "actors/runtime/workspace/roster.hpp"

namespace troupe::actors {

/// Whether a barrier with these options still waits for the member, or for any that it covers.
bool is_awaited(const member& server, const ready_options& options);
bool is_awaited(const roster& servers, const ready_options& options);

/// How long such a barrier waits; zero for no limit.
milliseconds barrier_timeout(const roster& servers, const ready_options& options,
                             const settings& rules);

/// Without the duration.
ready_report report_on(const roster& servers, const ready_options& options);

/// As `member::info`, but counts a server that has been told to start as connecting.
server_info present_info(const member& server);

}  // namespace troupe::actors
