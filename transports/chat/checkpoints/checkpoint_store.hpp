#pragma once

#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include <troupe/chat_checkpoints.hpp>
#include <troupe/result.hpp>
#include <troupe/settings.hpp>

#include "protocol/chat/checkpoints/restore_rules.hpp"
#include "protocol/chat/turn_tree.hpp"
#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

/// Where the checkpoints of all projects are kept.
struct checkpoint_location {
  /// Empty for a host without a store, which has no checkpoints.
  std::string git_dir;
  checkpoint_settings limits;
  /// Absolute paths that begin with one of these are Troupe's own. No snapshot has them.
  std::vector<std::string> own_prefixes;
  /// The user's home folder.
  std::string home;
};

struct checkpointed_chat {
  std::string id;
  std::string project;
};

/// A turn whose first snapshot has been taken. If this is dropped, the turn counts as interrupted.
struct running_checkpoint {
  checkpointed_chat chat;
  protocol::checkpoint_step step;
  unique_fd lock;
};

/// Takes snapshots of projects and restores them. Every call blocks. Any number of threads and
/// processes may use one location, but only one at a time for each chat.
class checkpoint_store {
 public:
  explicit checkpoint_store(checkpoint_location where) : where_(std::move(where)) {}

  bool is_enabled() const { return !where_.git_dir.empty() && where_.limits.enabled; }

  /// These two require `is_enabled`. `named` has the files that the turn's editing tools were
  /// given, absolute or relative to the project. The result has no patches.
  result<running_checkpoint> begin_turn(checkpointed_chat chat, std::uint64_t turn,
                                        const std::stop_token& stop) const;
  result<chat_diff> end_turn(running_checkpoint turn, const std::set<std::string>& named) const;

  result<chat_checkpoints> list(const checkpointed_chat& chat,
                                const protocol::turn_tree& tree) const;
  result<chat_diff> diff(const checkpointed_chat& chat, const protocol::turn_tree& tree,
                         std::uint64_t turn) const;
  /// Restores the files, and leaves it to the caller to move the conversation to the plan's head.
  result<restore_plan> restore(const checkpointed_chat& chat, const protocol::turn_tree& tree,
                               const restore_options& options) const;

  result<void> copy(const checkpointed_chat& chat, const std::string& fork) const;
  /// Also deletes the files' contents that no other chat needs.
  result<void> remove(const checkpointed_chat& chat) const;

 private:
  bool exists() const;

  checkpoint_location where_;
};

}  // namespace troupe::transports
