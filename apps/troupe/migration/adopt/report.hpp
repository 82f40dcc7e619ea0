#pragma once

#include <string>
#include <vector>

#include "apps/troupe/migration/adopt/plan.hpp"
#include "apps/troupe/terminal/style.hpp"

namespace troupe::cli::adoption {

/// A diff of command lines, since the files' own lines can hold secrets, or megabytes.
std::string plan_text(const file_plan& plan, const style& theme);

std::string plans_json(const std::vector<file_plan>& plans, bool applied);

}  // namespace troupe::cli::adoption
