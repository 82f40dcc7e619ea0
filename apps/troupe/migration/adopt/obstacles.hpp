#pragma once

#include <string>

#include "config/formats/entries.hpp"

namespace troupe::cli::adoption {

/// Why the entry would not work just as before behind `program attach`; empty if it would.
std::string obstacle_to(const configuration::entry_draft& entry, const std::string& program);

}  // namespace troupe::cli::adoption
