#pragma once

#include <optional>
#include <set>

#include "transports/chat/checkpoints/checkpoint_store.hpp"
#include "transports/chat/checkpoints/journal.hpp"
#include "transports/chat/checkpoints/object_store.hpp"
#include "transports/os/files.hpp"

namespace troupe::transports {

/// One operation's use of the checkpoint store, with its locks. Processes and threads exclude each
/// other by locking bytes of one file: one for the whole store, which only pruning has alone, one
/// for each project, and one for each running step. Every member blocks, and throws on failure.
class checkpoint_session {
 public:
  using step = protocol::checkpoint_step;

  checkpoint_session(const checkpoint_location& where, checkpointed_chat chat,
                     std::stop_token stop = {});
  ~checkpoint_session();

  const std::string& project() const { return chat_.project; }

  /// Keeps all other snapshots and restores out of the project, and takes a snapshot. Steps whose
  /// process has died end with it.
  protocol::object_id snapshot();
  /// Makes the later snapshots capture the ignored paths for which `is_wanted` holds.
  void capture_ignored(std::function<bool(std::string_view path)> is_wanted) {
    overrides_rules_ = std::move(is_wanted);
  }
  /// The latest snapshot of this session, which is taken if there is none.
  protocol::object_id now() { return latest_ ? *latest_ : snapshot(); }

  /// Records that a step begins. It counts as running for as long as the result is open.
  unique_fd begin_step(step& begun);
  /// Records that it ends with the latest snapshot.
  void end_step(step& ended);

  protocol::object_id store_paths(const std::set<std::string>& paths);
  protocol::checkpoint_source source();

  /// Prunes the oldest steps if the store is too large, and nobody else is using it.
  void prune_if_full();
  /// Waits for the store's other users, and deletes the objects that no step needs.
  void collect_garbage();

  /// Makes the next snapshots read every file again, as is needed after an object was lost.
  static void drop_indexes(const checkpoint_location& where);

  object_store objects;
  protocol::snapshot_reader snapshots;

 private:
  unique_fd open_locks() const;
  void wait_for_lock(lock_kind kind, off_t byte) const;
  void count_added_bytes();
  void sweep(std::uint64_t most_bytes);

  const checkpoint_location& where_;
  const checkpointed_chat chat_;
  const std::stop_token stop_;
  std::function<bool(std::string_view)> overrides_rules_;
  unique_fd locks_;
  std::optional<protocol::object_id> latest_;

 public:
  checkpoint_journal journal;
};

/// The time for `checkpoint_step::began` and `ended`.
std::int64_t step_time_now();

}  // namespace troupe::transports
