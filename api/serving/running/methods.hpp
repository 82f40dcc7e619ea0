#pragma once

#include "api/serving/running/instance.hpp"

namespace troupe::serving {

/// Answers a call from what the instance offers, or hands it to a handler. Runs on the pool.
void run_method(const std::shared_ptr<instance>& owner, const ticket_ptr& call,
                std::string_view method, const json_text& params);

}  // namespace troupe::serving
