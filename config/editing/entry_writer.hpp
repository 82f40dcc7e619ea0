#pragma once

#include <troupe/config.hpp>

#include "config/editing/splice.hpp"

namespace troupe::configuration {

/// An entry in Troupe's own format, without the fields that have their default.
new_member write_entry(const server_config& entry);

}  // namespace troupe::configuration
