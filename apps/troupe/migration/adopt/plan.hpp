#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "apps/troupe/migration/adopt/adoption_record_store.hpp"
#include "config/hosts/hosts.hpp"

namespace troupe::cli::adoption {

/// `wrap` puts `troupe attach NAME --` before an entry's command, and `unwrap` removes it.
enum class action : std::uint8_t { keep, wrap, unwrap };

/// What becomes of one entry.
struct entry_plan {
  entry_id id;
  adoption::action action = action::keep;
  /// Why it is kept as it is.
  std::string reason;
  share_mode share = share_mode::automatic;
  bool adds_args = false;
  /// The command lines, with secrets masked.
  std::vector<std::string> before;
  std::vector<std::string> after;

  bool operator==(const entry_plan&) const = default;
};

/// One file, and what is to be done with it.
struct file_task {
  const configuration::host_format* host = nullptr;
  std::string path;
  bool undoes = false;
  /// How the file is to name Troupe.
  std::string program;
  /// Why no entry may be wrapped, if none may.
  std::string obstacle;
  /// For an undo: the names that were wrapped in this host's files and are no longer where they
  /// were.
  std::set<std::string> moved_entries;
  /// For finding the host's rules. Not needed for an undo.
  std::string project_dir;
  string_map environment;
  /// From `--share`.
  std::optional<share_mode> share;
};

/// The changes that `adopt` would make to one file.
struct file_plan {
  file_task task;
  std::vector<entry_plan> entries;
  /// The file as it is, and as it will be.
  std::string before;
  std::string after;
  /// Why it cannot be read, or could not be written.
  std::string problem;
  /// Whether an undo has to leave an entry wrapped that `adopt` wrapped.
  bool is_incomplete = false;

  bool has_changes() const { return after != before; }
};

/// Changes nothing. A missing file gives a plan with no entries.
file_plan make_plan(const file_task& task, const adoption_record_store& records);

/// Saves the backup and the record first, so that nothing is lost if the process is killed. If the
/// file has changed since, the plan is made again, and carried out only if it makes the same
/// changes.
result<void> apply_plan(const file_plan& plan, const adoption_record_store& records);

}  // namespace troupe::cli::adoption
