#pragma once

// A chat's turns form a tree, and Troupe records the project's files before and after each turn.
// A path here is relative to the project, and has the file system's own bytes.

#include <cstdint>
#include <string>
#include <vector>

namespace troupe {

/// What happens to a path.
enum class change_kind : std::uint8_t { added, modified, deleted };

/// A path that a turn has changed, or that a restore changes.
struct file_change {
  /// A folder's ends in `/`.
  std::string path;
  change_kind kind = change_kind::modified;
  /// From `chat::diff`: the change as `git diff` writes it.
  std::string patch;
  /// From `chat::restore`: why this would overwrite work that may not be the chat's own.
  std::string conflict;
};

/// A path that a checkpoint does not hold, or that a restore leaves as it is.
struct skipped_path {
  std::string path;
  std::string reason;
};

/// What a turn or a whole chat has changed.
struct chat_diff {
  std::vector<file_change> changes;
  /// Paths that changed too, but whose content is not in a checkpoint.
  std::vector<skipped_path> skipped;
  /// One sentence for each turn whose changes are unknown.
  std::vector<std::string> missing;
};

/// One turn in the tree.
struct turn_checkpoint {
  std::uint64_t turn = 0;
  /// The turn whose conversation this one continues; 0 for none.
  std::uint64_t parent = 0;
  /// The beginning of its prompt.
  std::string title;
  /// How many files it changed.
  std::uint64_t files = 0;
  /// Why its changes cannot be restored. Empty if they can.
  std::string problem;
};

/// A restore that was made. The state before it can be restored in turn.
struct restore_record {
  /// Counts from 1 in each chat.
  std::uint64_t number = 0;
  /// How many turns there were at the time.
  std::uint64_t turns = 0;
  /// The head before it, and the turn that it went to.
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  /// The number of the restore that it undid, or 0.
  std::uint64_t undoes = 0;
  /// As in `turn_checkpoint`.
  std::uint64_t files = 0;
  std::string problem;
};

/// All the states that a chat can go back to.
struct chat_checkpoints {
  /// The turn that the next prompt continues.
  std::uint64_t head = 0;
  std::vector<turn_checkpoint> turns;
  std::vector<restore_record> restores;
  /// What the chat's latest checkpoint does not hold: the first 1,000 paths.
  std::vector<skipped_path> skipped;
};

/// How `restore_options::number` names a state.
enum class restore_point : std::uint8_t {
  after_turn,      ///< After that turn, or before the first with 0.
  before_restore,  ///< Before the restore with that number.
  undo,            ///< After the head's parent. The number is not used.
  redo,            ///< Before the last restore that stands, or else after the head's newest child.
};

/// What a restore brings back.
enum class restore_part : std::uint8_t { both, files, conversation };

/// For `chat::restore`.
struct restore_options {
  restore_point point = restore_point::after_turn;
  std::uint64_t number = 0;
  restore_part part = restore_part::both;
  /// Only works out the plan.
  bool preview = false;
  /// Goes ahead despite conflicts and missing checkpoints. What it overwrites is saved first.
  bool force = false;
  /// A preview's `digest`. If it is given, the restore fails unless its plan is still the same.
  std::string digest;
};

/// What a restore would do, or has done.
struct restore_plan {
  /// The turn that it goes to.
  std::uint64_t turn = 0;
  /// The head afterwards.
  std::uint64_t head = 0;
  std::vector<file_change> changes;
  /// Paths that the chat changed, and that cannot be restored.
  std::vector<skipped_path> skipped;
  /// One sentence for each turn or restore on the way whose changes are unknown.
  std::vector<std::string> missing;
  std::string digest;
  /// Its `restore_record::number`. It is 0 for a preview, and if there was nothing to do.
  std::uint64_t number = 0;
  /// False if a path in `skipped` has a state to go back to, which could not be written.
  bool is_complete = true;
};

}  // namespace troupe
