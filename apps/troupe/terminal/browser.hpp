#pragma once

#include <string>

#include <troupe/config.hpp>

namespace troupe::cli {

/// Starts `$BROWSER` or, on a desktop, `xdg-open`, without a shell and without waiting for it.
/// Returns whether there was one to start.
bool open_in_browser(const std::string& link, const string_map& environment);

}  // namespace troupe::cli
