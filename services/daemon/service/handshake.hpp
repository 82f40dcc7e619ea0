#pragma once

#include <string>

#include <troupe/config.hpp>

#include "services/daemon/socket/control_record.hpp"

namespace troupe::daemon {

/// The fields with which every request and answer begins.
control_record record_header();

/// Identifies this executable. It differs between builds, even of one version.
std::string build_id();

/// The environment that a relay sent with its `attach`.
string_map environment_in(const control_record& hello);

/// Why this daemon cannot serve the client that sent `hello`, with the remedy; empty if it can.
/// A relay needs the same protocol, and must not name another `store`. A command needs the same
/// build and the same `store`. `own` is the daemon's environment.
std::string incompatibility(const control_record& hello, const std::string& store,
                            const string_map& own);

}  // namespace troupe::daemon
