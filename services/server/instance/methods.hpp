#pragma once

#include "services/server/instance/local_server_instance.hpp"

namespace troupe::serving {

/// Answers a call from the instance's definition, or hands it to a handler. Runs on the pool.
void run_method(const std::shared_ptr<local_server_instance>& owner, const call_ptr& call);

/// The error for a prompt or resource of that name or URI that does not exist.
protocol::rpc_error not_found_error(primitive_kind kind, const std::string& name,
                                    std::string message);

}  // namespace troupe::serving
