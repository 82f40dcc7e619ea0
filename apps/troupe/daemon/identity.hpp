#pragma once

#include <string>

#include "transports/daemon/record.hpp"

namespace troupe::daemon {

/// The fields with which every request and answer begins.
transports::record greeting();

/// Differs between builds, even of one version.
std::string build_mark();

/// Why this daemon cannot serve the client that sent `hello`, with the remedy; empty if it can.
/// A relay needs the same protocol. A command needs the same build and the same `store`.
std::string incompatibility(const transports::record& hello, const std::string& store);

}  // namespace troupe::daemon
