// A node's dealings with the coordinator: the lease, errands, notices and questions.

#include "actors/cluster/agent/state.hpp"

namespace troupe::actors {

void agent_state::on(take_charge& /*order*/) {
  lose_coordinator();
  monitor(coordinator_ = sender<dispatcher_actor>());
  holdings found{{}, draining_, leaving_};
  for (const auto& [slot, held] : held_) found.keys.push_back(held.key);
  send(coordinator_, std::move(found));
}

void agent_state::on(errand& task) {
  if ((task.slot = own_slot(task.slot)) == 0) return;
  if (task.ticket != 0) tickets_[++last_number_] = {task.slot, task.ticket};
  task.ticket = task.ticket != 0 ? last_number_ : 0;
  send(setup_.supervisor, std::move(task));
}

void agent_state::on(attend& change) {
  if (!is_from_coordinator()) return;
  attendance_ += change.arrivals;
  send(setup_.supervisor, change);
}

void agent_state::on(lease_granted& grant) {
  if (!is_from_coordinator()) return;
  constexpr int renewals_per_lease = 6;
  renewal_pause_ = std::max(grant.length / renewals_per_lease, milliseconds{1});
  renew_at_ = std::min(renew_at_, now() + renewal_pause_);
  setup_.outside->lease->extend(grant.until);
  // A moment late, so that the alarm finds the term over.
  lease_ends_ = now() + (grant.until - transports::lease::now()) + milliseconds{1};
}

void agent_state::on(errands_done& done) {
  for (const auto ticket : done.tickets)
    if (const auto open = tickets_.extract(ticket))
      tell_coordinator(done.slot, errands_done{0, {open.mapped().second}, done.outcome});
}

/// The credit goes by way of this actor, which gives it back if the coordinator is lost with it.
void agent_state::on(notices& batch) {
  const auto slot = batch.slot;
  if (!is_claimed(slot)) return send(batch.credit.lender, batch.credit);
  if (batch.credit.server) {
    loans_[++last_number_] = batch.credit;
    batch.credit.lender = caf::actor_cast<supervisor_actor>(self());
    batch.credit.loan = last_number_;
  }
  tell_coordinator(slot, std::move(batch));
}

void agent_state::on(receipt& returned) {
  if (const auto loan = loans_.extract(returned.loan)) send(loan.mapped().lender, loan.mapped());
}

void agent_state::on(question_asked& asked) {
  constexpr std::size_t most_remembered = 256;
  const auto slot = asked.slot;
  if (!is_claimed(slot)) return refuse(asked.asker, asked.id);
  auto& open = held_.at(slot).questions;
  if (open.size() == most_remembered) open.pop_front();
  open.push_back(asked.id);
  tell_coordinator(slot, std::move(asked));
}

void agent_state::lose_coordinator() {
  coordinator_ = nullptr;
  renew_at_ = never;
  tickets_.clear();
  by_far_slot_.clear();
  for (auto& [slot, held] : held_) {
    held.far_slot = 0;
    for (const auto id : std::exchange(held.questions, {})) refuse(held.server(), id);
  }
  for (const auto& [number, credit] : std::exchange(loans_, {})) send(credit.lender, credit);
  send(setup_.supervisor, attend{-std::exchange(attendance_, 0)});
}

void agent_state::refuse(const server_actor& asker, std::uint64_t question) {
  send(asker, question_answered{question, error{errc::denied, "there is nobody to ask"}});
}

bool agent_state::is_from_coordinator() const {
  return coordinator_ && sender<caf::actor_addr>() == coordinator_.address();
}

bool agent_state::is_claimed(slot_id slot) const {
  return held_.contains(slot) && held_.at(slot).far_slot != 0;
}

/// 0 if there is none.
slot_id agent_state::own_slot(slot_id far_slot) const {
  const auto found = by_far_slot_.find(far_slot);
  return found != by_far_slot_.end() && is_from_coordinator() ? found->second : 0;
}

}  // namespace troupe::actors
