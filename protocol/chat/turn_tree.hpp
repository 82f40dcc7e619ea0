#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <troupe/chat_checkpoints.hpp>
#include <troupe/result.hpp>

namespace troupe::protocol {

/// What is kept about a turn, besides its events.
struct turn_node {
  std::uint64_t turn = 0;
  /// The turn whose conversation it continues; 0 for none.
  std::uint64_t parent = 0;
  std::string title;
  /// The prompt's id and the hash of its content. Both are empty if it had no id.
  std::string prompt_id;
  std::string prompt_hash;
  /// The engine's state after this turn, and the account that holds it. Empty if it is unknown.
  std::string engine_state;
  std::string account;
  /// Whether an engine may have got the prompt, and so may have changed files.
  bool has_run = false;
  /// Whether it was `/clear`, after which the model knows nothing of the earlier turns.
  bool clears = false;
};

/// A chat's turns. The one with the number N is `turns[N - 1]`.
struct turn_tree {
  std::vector<turn_node> turns;
  std::uint64_t head = 0;
};

/// The turns that the model knows of after `turn`, the newest first.
std::vector<std::uint64_t> branch_to(const std::vector<turn_node>& turns, std::uint64_t turn);

/// The state that a restore goes to.
struct restore_goal {
  std::uint64_t turn = 0;
  /// The number of the restore that it undoes, or 0.
  std::uint64_t undoes = 0;
};

/// Fails with `usage` if there is no such state.
result<restore_goal> find_goal(const turn_tree& tree, std::span<const restore_record> restores,
                               const restore_options& options);

}  // namespace troupe::protocol
