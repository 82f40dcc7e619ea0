#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <troupe/tool.hpp>

#include "apps/troupe/terminal/style.hpp"

namespace troupe::cli {

/// Such as `read(path: string, limit?: integer)`, escaped for a terminal.
std::string signature(const tool& target, const style& look);

/// Signatures by server, each over the start of its description.
std::string tools_text(std::vector<tool> tools, const style& look);
std::string tools_json(const std::vector<tool>& tools);

}  // namespace troupe::cli
