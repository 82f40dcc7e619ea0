#pragma once

// What a restore changes. A chat's turns and restores are its steps, in the order of time, and each
// has a snapshot from before and after it. Every restore reverts the steps from some point on: each
// path that they changed gets the state that it had before the first of them changed it. Edits that
// a person made between the steps are in none of them, and so they stay or are conflicts.

#include <cstdint>
#include <optional>
#include <set>
#include <span>

#include <troupe/chat_checkpoints.hpp>

#include "protocol/chat/checkpoints/snapshot.hpp"

namespace troupe::protocol {

/// A turn or a restore, as the checkpoint store has it.
struct checkpoint_step {
  std::int64_t id = 0;
  /// The folder of its snapshots.
  std::string project;
  /// A turn's number. For a restore, how many turns there were.
  std::uint64_t turn = 0;
  /// Has the number 0 for a turn.
  restore_record restore;
  /// The turn whose state the files are in afterwards. Unset for an interrupted restore.
  std::optional<std::uint64_t> position;
  /// All zeros if a restore left the files alone. `after` is also zero while the step runs.
  object_id before{};
  object_id after{};
  /// A blob with the paths that a turn's editing tools named, or that a restore set out to change.
  /// A file that a turn has moved in from elsewhere is listed with a `/` before it.
  object_id paths{};
  /// In nanoseconds since 1970. `ended` is 0 while the step runs.
  std::int64_t began = 0;
  std::int64_t ended = 0;
  std::uint64_t files = 0;
  /// If set, its process died, and `after` was taken at some later time.
  bool is_interrupted = false;
  bool is_pruned = false;

  bool is_restore() const { return restore.number != 0; }
  bool has_files() const { return before != object_id{}; }
  /// Such as "turn 3".
  std::string name() const;
};

/// How a path has changed over some steps.
struct path_history {
  file_state first;
  file_state last;
  /// Why `last` may hold somebody else's work. Empty if it does not.
  std::string conflict;
  /// The conflict of each state so far, for when a restore brings that state back.
  std::map<file_state, std::string> conflicts;
};

using path_histories = std::map<std::string, path_history>;

/// A path that a restore takes from `before` to `after`.
struct planned_change : path_change {
  std::string conflict;
};

struct file_plan {
  /// Parents come before their children.
  std::vector<planned_change> changes;
  std::vector<skipped_path> skipped;
  /// Whether a skipped path has a captured state to go back to, which a later try may bring back.
  bool leaves_content = false;
};

/// What the rules need to know of the checkpoint store.
struct checkpoint_source {
  snapshot_reader& snapshots;
  std::function<std::set<std::string>(const checkpoint_step&)> paths_of;
  /// The steps of other chats that ran at the same time as this one, in its project or in a folder
  /// above or below that.
  std::function<std::vector<checkpoint_step>(const checkpoint_step&)> overlapping;
  /// The project as it is now, which stands for the end of a step that still runs.
  std::function<object_id()> now;
};

/// The index of the first step to revert, for the state after `turn`.
std::size_t first_step_after(std::span<const checkpoint_step> steps, std::uint64_t turn);

/// Follows each path through the steps, and leaves out those that are pruned. `origin` is the
/// snapshot of the state to go back to, or all zeros.
path_histories trace_paths(std::span<const checkpoint_step> steps, const object_id& origin,
                           const checkpoint_source& source);

file_plan plan_restore(const path_histories& histories, const checkpoint_source& source);

/// The change as the API shows it, without a patch or a conflict.
file_change describe_change(const path_change& change);

/// Adds a path, unless the last one in `skipped` is a folder above it.
void add_skipped(std::vector<skipped_path>& skipped, const std::string& path, std::string reason);

/// Why the content of one side is unknown. Empty if both were captured.
std::string why_uncaptured(const path_change& change);

}  // namespace troupe::protocol
