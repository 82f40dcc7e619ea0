// A node's dealings with the coordinator: the lease, commands, events and questions.

#include "actors/cluster/node_worker/state.hpp"

namespace troupe::actors {

void node_worker_state::on(claim_node& /*request*/) {
  lose_coordinator();
  // This node may have missed a reload while it was out of reach.
  send(setup_.credentials, forget_credentials{});
  monitor(coordinator_ = sender<dispatcher_actor>());
  node_inventory found{{}, draining_, leaving_};
  for (const auto& [slot, hosted] : servers_) found.keys.push_back(hosted.key);
  send(coordinator_, std::move(found));
}

void node_worker_state::on(server_command& command) {
  if ((command.slot = local_slot(command.slot)) == 0) return;
  if (command.ticket != 0) tickets_[++last_number_] = {command.slot, command.ticket};
  command.ticket = command.ticket != 0 ? last_number_ : 0;
  if (command.kind != server_command_kind::check_credentials)
    return send(setup_.supervisor, std::move(command));
  const auto& hosted = servers_.at(command.slot);
  send(setup_.credentials, resolve_launch{.asker = self(),
                                          .ticket = command.ticket,
                                          .spec = hosted.spec,
                                          .rules = hosted.rules,
                                          .with_token = false});
}

void node_worker_state::on(launch_resolved& resolved) {
  const auto& launch = resolved.launch;
  answer_command(resolved.ticket,
                 launch ? result<std::string>{launch->credentials_digest} : launch.error());
}

void node_worker_state::on(client_count_changed& change) {
  if (!is_from_coordinator()) return;
  client_count_ += change.delta;
  send(setup_.supervisor, change);
}

void node_worker_state::on(lease_granted& grant) {
  if (!is_from_coordinator()) return;
  constexpr int renewals_per_lease = 6;
  renewal_pause_ = std::max(grant.length / renewals_per_lease, milliseconds{1});
  renew_at_ = std::min(renew_at_, now() + renewal_pause_);
  setup_.io->lease->extend(grant.until);
  // A millisecond late, so that the term is over when the timer fires.
  lease_ends_ = now() + (grant.until - transports::lease::now()) + milliseconds{1};
}

void node_worker_state::on(server_commands_done& done) {
  for (const auto ticket : done.tickets) answer_command(ticket, done.outcome);
}

void node_worker_state::answer_command(std::uint64_t ticket, const result<std::string>& outcome) {
  const auto open = tickets_.extract(ticket);
  if (!open) return;
  const auto [slot, coordinator_ticket] = open.mapped();
  tell_coordinator(slot, server_commands_done{0, {coordinator_ticket}, outcome});
}

/// The flow credit returns through this actor, which can then give it back to the server if the
/// coordinator is lost while holding it.
void node_worker_state::on(server_events& batch) {
  const auto slot = batch.slot;
  if (!is_claimed(slot)) return send(batch.credit.returned_through, batch.credit);
  if (batch.credit.server) {
    open_credits_[++last_number_] = batch.credit;
    batch.credit.returned_through = caf::actor_cast<supervisor_actor>(self());
    batch.credit.credit_id = last_number_;
  }
  tell_coordinator(slot, std::move(batch));
}

void node_worker_state::on(flow_credit& returned) {
  if (const auto credit_id = open_credits_.extract(returned.credit_id))
    send(credit_id.mapped().returned_through, credit_id.mapped());
}

void node_worker_state::on(question_asked& asked) {
  constexpr std::size_t most_remembered = 256;
  const auto slot = asked.slot;
  if (!is_claimed(slot)) return refuse(asked.asker, asked.id);
  auto& open = servers_.at(slot).questions;
  if (open.size() == most_remembered) open.pop_front();
  open.push_back(asked.id);
  tell_coordinator(slot, std::move(asked));
}

void node_worker_state::lose_coordinator() {
  coordinator_ = nullptr;
  renew_at_ = never;
  tickets_.clear();
  by_coordinator_slot_.clear();
  for (auto& [slot, hosted] : servers_) {
    hosted.coordinator_slot = 0;
    for (const auto id : std::exchange(hosted.questions, {})) refuse(hosted.server(), id);
  }
  for (const auto& [number, credit] : std::exchange(open_credits_, {}))
    send(credit.returned_through, credit);
  send(setup_.supervisor, client_count_changed{-std::exchange(client_count_, 0)});
}

void node_worker_state::refuse(const server_actor& asker, std::uint64_t question) {
  send(asker, question_answered{question, error{errc::denied, "there is nobody to ask"}});
}

bool node_worker_state::is_from_coordinator() const {
  return coordinator_ && sender<caf::actor_addr>() == coordinator_.address();
}

bool node_worker_state::is_claimed(slot_id slot) const {
  return servers_.contains(slot) && servers_.at(slot).coordinator_slot != 0;
}

/// Returns 0 if the slot is unknown, or if the message is not from the current coordinator.
slot_id node_worker_state::local_slot(slot_id coordinator_slot) const {
  const auto found = by_coordinator_slot_.find(coordinator_slot);
  return found != by_coordinator_slot_.end() && is_from_coordinator() ? found->second : 0;
}

}  // namespace troupe::actors
