#pragma once

#include <string>

#include "apps/troupe/session/configured_servers.hpp"
#include "apps/troupe/terminal/style.hpp"

namespace troupe::cli {

/// One entry with its values as they are given, so a listing must mask them first. In the text,
/// each value is a JSON string, so that none can pass for two or hide another.
std::string entry_text(const server_config& entry, const trust_status& known, const style& theme);
std::string entry_json(const server_config& entry, const trust_status& known);

}  // namespace troupe::cli
