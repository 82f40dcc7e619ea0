#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include <troupe/settings.hpp>

#include "transports/chat/checkpoints/object_store.hpp"

namespace troupe::transports {

/// A restore writes under this name, and then renames. No snapshot has it.
inline constexpr auto restore_draft_name = ".troupe-restore";

struct scan_options {
  /// Has no links in it.
  std::string project;
  std::string index_path;
  checkpoint_settings limits;
  /// Absolute paths that begin with one of these are Troupe's own, and are left out.
  std::vector<std::string> own_prefixes;
  /// Whether the project is the user's home, whose hidden folders belong to running programs.
  bool is_home = false;
  /// Whether to delete what an interrupted restore has left.
  bool removes_drafts = false;
  std::stop_token stop;
  /// Says which ignored paths are captured all the same. May be empty.
  std::function<bool(std::string_view path)> overrides_rules;
};

/// Stores the project's files, and returns the id of their tree. Only one scan of a project may run
/// at a time. Throws `bad_result` if it is stopped or has too many files.
protocol::object_id take_snapshot(object_store& objects, const scan_options& options);

/// The target of a link in an open folder; empty if it cannot be read.
std::string link_target_at(int folder, const std::string& name);

}  // namespace troupe::transports
