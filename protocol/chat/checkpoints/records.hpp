#pragma once

// Checkpoints, diffs and restores as JSON, for the HTTP routes, `--json` and a chat's notices. Each
// path is written as `quoted_path` gives it.

#include <string>
#include <string_view>

#include <troupe/chat_checkpoints.hpp>
#include <troupe/json_text.hpp>
#include <troupe/result.hpp>

namespace troupe::protocol {

json_text write_checkpoints(const chat_checkpoints& all);
json_text write_diff(const chat_diff& diff);
json_text write_restore_plan(const restore_plan& plan);

/// The fields of a `checkpoint` notice, which has counts and only the first few paths.
json_text write_checkpoint_notice(const chat_diff& diff);

std::string_view name_of(change_kind kind);

/// Sets the point and the number from a turn's number, `rN`, `undo` or `redo`.
result<void> read_restore_point(std::string_view word, restore_options& options);

}  // namespace troupe::protocol
