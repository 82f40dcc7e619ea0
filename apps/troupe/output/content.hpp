#pragma once

#include <string>
#include <vector>

#include <troupe/tool.hpp>

#include "apps/troupe/output/private_folder.hpp"

namespace troupe::cli {

struct rendered_result {
  std::string text;
  /// Why a block could not be saved. Such a block is in `text` as JSON, so nothing is lost.
  std::vector<std::string> problems;
};

/// A tool's result for people: text as text, `structuredContent` if there is no text, and binary
/// blocks as the paths of files that are saved in `files`. Each block ends in a line feed. Text is
/// escaped only `for_terminal`.
rendered_result render_result(const tool_result& answer, bool for_terminal, private_folder& files);

}  // namespace troupe::cli
