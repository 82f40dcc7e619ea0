#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/chat/values.hpp"

namespace troupe::protocol {

/// One replacement in a file. A file that is written whole has no `before`.
struct file_edit {
  std::string path;
  std::string before;
  std::string after;
};

/// What a call to `Edit`, `MultiEdit`, `NotebookEdit` or `Write` changes. Empty for other tools.
inline std::vector<file_edit> edits_in(std::string_view tool, json_view input) {
  const auto path = string_of(input["file_path"]);
  if (tool == "Write") return {{path, {}, string_of(input["content"])}};
  if (tool == "Edit")
    return {{path, string_of(input["old_string"]), string_of(input["new_string"])}};
  if (tool == "NotebookEdit")
    return {{string_of(input["notebook_path"]), {}, string_of(input["new_source"])}};
  std::vector<file_edit> edits;
  if (tool == "MultiEdit")
    for (const auto& [index, each] : input["edits"].elements())
      edits.push_back({each["file_path"].string().value_or(path), string_of(each["old_string"]),
                       string_of(each["new_string"])});
  return edits;
}

}  // namespace troupe::protocol
