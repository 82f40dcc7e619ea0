#pragma once

#include <string>

#include <troupe/config.hpp>

namespace troupe::configuration {

/// Removes the entries that make no difference to the server `name`: its trust, its overlays, the
/// variables that are withheld from it and the copy that it shares all stay the same. Removes none
/// if there may be no such server, since the error then suggests other names.
void reduce_to_server(config& loaded, const std::string& name);

}  // namespace troupe::configuration
