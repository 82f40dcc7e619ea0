#include "protocol/chat/turn_tree.hpp"

#include <algorithm>

namespace troupe::protocol {
namespace {

result<restore_goal> redo_goal(const turn_tree& tree, std::span<const restore_record> restores) {
  std::vector<restore_goal> standing;
  for (const auto& each : restores) {
    if (each.turns != tree.turns.size()) continue;
    if (each.undoes == 0) standing.push_back({each.from, each.number});
    while (each.undoes != 0 && !standing.empty() && standing.back().undoes >= each.undoes)
      standing.pop_back();
  }
  if (!standing.empty()) return standing.back();
  const auto child = std::find_if(tree.turns.rbegin(), tree.turns.rend(),
                                  [&](const turn_node& each) { return each.parent == tree.head; });
  if (child == tree.turns.rend()) return error{errc::usage, "there is nothing to redo"};
  return restore_goal{child->turn};
}

}  // namespace

std::vector<std::uint64_t> branch_to(const std::vector<turn_node>& turns, std::uint64_t turn) {
  std::vector<std::uint64_t> branch;
  for (; turn != 0 && !turns.at(turn - 1).clears; turn = turns[turn - 1].parent)
    if (turns[turn - 1].has_run) branch.push_back(turn);
  return branch;
}

result<restore_goal> find_goal(const turn_tree& tree, std::span<const restore_record> restores,
                               const restore_options& options) {
  const auto number = options.number;
  switch (options.point) {
    case restore_point::undo:
      if (tree.head == 0) return error{errc::usage, "there is nothing to undo"};
      return restore_goal{tree.turns.at(tree.head - 1).parent};
    case restore_point::redo:
      return redo_goal(tree, restores);
    case restore_point::before_restore:
      if (const auto found = std::ranges::find(restores, number, &restore_record::number);
          found != restores.end())
        return restore_goal{found->from, number};
      return error{errc::usage, "the chat has no restore r" + std::to_string(number)};
    default:
      if (number <= tree.turns.size()) return restore_goal{number};
      return error{errc::usage, "the chat has no turn " + std::to_string(number)};
  }
}

}  // namespace troupe::protocol
