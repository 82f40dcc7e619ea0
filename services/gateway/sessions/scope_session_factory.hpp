#pragma once

#include <memory>

#include <troupe/scope.hpp>

#include "services/gateway/mcp_session.hpp"
#include "transports/threads/thread_pool.hpp"

namespace troupe::serving {

/// Serves a scope, and keeps the gateway's clients apart. `pool` has one thread, for `on_call`.
std::unique_ptr<session_factory> make_scope_session_factory(
    gateway_context& context, scope served, decltype(gateway_options::on_call) on_call,
    transports::thread_pool& pool);

}  // namespace troupe::serving
