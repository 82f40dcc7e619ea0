#pragma once

#include <string>
#include <vector>

#include "protocol/chat/checkpoints/restore_rules.hpp"
#include "transports/store/database.hpp"

namespace troupe::transports {

/// The SQLite file in the checkpoint store, which says what snapshots belong to which chat's steps.
/// Every member blocks, and throws on failure.
class checkpoint_journal {
 public:
  using step = protocol::checkpoint_step;

  explicit checkpoint_journal(const std::string& path);

  /// Each gives the oldest first.
  std::vector<step> steps_of(const std::string& chat);
  std::vector<step> unfinished_in(const std::string& project);
  std::vector<step> overlapping(const std::string& project, const std::string& chat,
                                const step& own);
  /// The steps of all chats that still have their snapshots.
  std::vector<step> unpruned();

  /// Sets `added.id` and `added.project`.
  void add(const std::string& project, const std::string& chat, step& added);
  void update(const step& changed);
  void copy_chat(const std::string& chat, const std::string& fork);
  /// Returns whether it had any step.
  bool remove_chat(const std::string& chat);

  /// The space that the objects take.
  std::uint64_t used_bytes();
  void add_used_bytes(std::int64_t difference);

  template <class Work>
  void transact(Work work) {
    file_.transact(std::move(work));
  }

 private:
  std::vector<step> select(const std::string& condition,
                           std::initializer_list<database::parameter> parameters);

  database file_;
};

}  // namespace troupe::transports
