#pragma once

#include <troupe/chat_engine.hpp>
#include <troupe/config.hpp>

namespace troupe::services {

struct login_rules;

/// Whether the account's folder holds a login. May block.
bool has_stored_login(const login_rules& engine, const std::string& account_dir);

/// Whether the variable gives that engine credentials, or chooses whose account pays.
bool chooses_account(const login_rules& engine, const std::string& name);

/// An engine prefers some variables to a stored login, and other variables tell it where to send
/// the login. If the account has a login, or the configuration gives it credentials, this removes
/// such variables from `setup.environment` unless the configuration sets them. Those that the
/// engine's commands may still have are moved to `setup.withheld`. May block.
void prefer_account_login(engine_setup& setup, const chat_options& options, const settings& rules);

}  // namespace troupe::services
