// How a conversation shows its checkpoints and goes back to one. The snapshots around a turn are
// taken by its `engine_runner`.

#include "actors/chat/conversation.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::actors {

using transports::checkpoint_store;

void conversation_state::serve(const request_key& key, chat_op::list_checkpoints /*what*/) {
  io_->with_checkpoints(
      [chat = checkpointed(), tree = protocol::turn_tree{nodes_, record_.info.head}](
          const checkpoint_store& store) { return as_outcome(store.list(chat, tree)); },
      resume_with([this, key](chat_outcome found) { requests_.answer(key, std::move(found)); }));
}

void conversation_state::serve(const request_key& key, chat_op::diff what) {
  io_->with_checkpoints(
      [chat = checkpointed(), tree = protocol::turn_tree{nodes_, record_.info.head}, what](
          const checkpoint_store& store) { return as_outcome(store.diff(chat, tree, what.turn)); },
      resume_with([this, key](chat_outcome found) { requests_.answer(key, std::move(found)); }));
}

void conversation_state::serve(const request_key& key, const chat_op::restore& what,
                               const chat_origin& from) {
  if (is_busy() || phase_ != phase::open || closing_)
    return requests_.defer(key, [this, key, what, from] { serve(key, what, from); });
  auto how = what.how;
  if (!record_.owner.empty()) how.part = restore_part::conversation;
  const auto on_restored = [this, key, how, author = from.author](const chat_outcome& outcome) {
    const auto* plan = outcome ? &std::get<restore_plan>(*outcome) : nullptr;
    if (plan == nullptr || how.preview || (plan->number == 0 && plan->head == record_.info.head))
      return requests_.answer(key, outcome);
    if (std::exchange(record_.info.head, plan->head) != plan->head) {
      const auto* node = plan->head != 0 ? &nodes_.at(plan->head - 1) : nullptr;
      const bool can_fork = node != nullptr && node->account == record_.info.options.account;
      branch_from(can_fork ? node->engine_state : "");
    }
    append_event(protocol::notice("restored",
                                  protocol::object_writer{}
                                      .raw("restore", std::to_string(plan->number))
                                      .raw("turn", std::to_string(plan->turn))
                                      .raw("head", std::to_string(plan->head))
                                      .integer("paths", std::ssize(plan->changes))
                                      .finish(),
                                  author),
                 0);
    after_save_.emplace_back([this, key, outcome] { requests_.answer(key, outcome); });
  };
  io_->with_checkpoints(
      [chat = checkpointed(), tree = protocol::turn_tree{nodes_, record_.info.head},
       how](const checkpoint_store& store) { return as_outcome(store.restore(chat, tree, how)); },
      hold_turns_until(on_restored));
}

void conversation_state::branch_from(std::string state) {
  stop_engine();
  // A chat from an older store has not recorded its session yet.
  if (!record_.shares_engine_state) note_engine_session(record_.engine_state);
  record_.engine_state = std::move(state);
  record_.shares_engine_state = true;
}

}  // namespace troupe::actors
