#pragma once

#include <troupe/chat_engine.hpp>
#include <troupe/config.hpp>

namespace troupe::services {

/// Both engines prefer some variables to a stored login, and others tell them where to send it. For
/// an account that has a login or credentials of its own, this removes those that it did not set.
/// The ones that the engine's commands may still have go to `setup.withheld`. May block.
void prefer_account_login(engine_setup& setup, const chat_options& options, const settings& rules);

}  // namespace troupe::services
