#pragma once

#include "services/server/running/instance.hpp"

namespace troupe::serving {

/// Answers a call from what the instance offers, or hands it to a handler. Runs on the pool.
void run_method(const std::shared_ptr<instance>& owner, const ticket_ptr& call,
                std::string_view method, const json_text& params);

/// The error for a prompt or resource of that name or URI that does not exist.
protocol::refusal missing(offer_kind kind, const std::string& name, std::string message);

}  // namespace troupe::serving
