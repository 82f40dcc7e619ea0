// The servers that a node runs for the coordinator, from their start to their eviction.

#include "actors/cluster/node_worker/state.hpp"
#include "protocol/text/digest.hpp"

namespace troupe::actors {

node_worker_actor spawn_node_worker(caf::actor_system& system, node_worker_setup setup) {
  return spawn_actor<node_worker_state>(system, std::move(setup));
}

void node_worker_state::on(acquire& request) {
  if (!is_from_coordinator()) return;
  const auto known = by_key_.find(request.key);
  const bool leased = request.spec->entry.node.size() > 1;
  if (known == by_key_.end() && (leaving_ || (leased && term_ == 0)))
    return send(coordinator_, server_evicted{request.slot, !leaving_});
  const auto slot = by_coordinator_slot_[request.slot] =
      known != by_key_.end() ? known->second : start(request, leased);
  auto& hosted = servers_.at(slot);
  hosted.coordinator_slot = request.slot;
  hosted.rules = request.rules;
  if (!hosted.last_report) return;
  send(setup_.supervisor, update_settings{slot, request.rules});
  tell_coordinator(slot, *hosted.last_report);
}

void node_worker_state::on(release_unclaimed& /*request*/) {
  if (!is_from_coordinator()) return;
  drop_all([](const hosted_server& hosted) { return hosted.coordinator_slot == 0; });
  renew_at_ = now();
}

void node_worker_state::on(release& request) {
  if (const auto slot = local_slot(request.slot)) {
    by_coordinator_slot_.erase(std::exchange(servers_.at(slot).coordinator_slot, 0));
    // A server under a lease must have stopped before it starts elsewhere.
    drop(slot, request.is_replaced && !servers_.at(slot).is_leased());
  }
}

void node_worker_state::on(update_settings& change) {
  if (change.slot == 0) return send(setup_.credentials, forget_credentials{});
  if (const auto slot = local_slot(change.slot)) {
    servers_.at(slot).rules = change.rules;
    send(setup_.supervisor, update_settings{slot, change.rules});
  }
}

void node_worker_state::on(evict_server& request) {
  if (const auto slot = local_slot(request.slot)) begin_eviction(slot);
}

void node_worker_state::on(leave_cluster& /*request*/, promise<void> done) {
  leaving_ = true;
  leave_responses_.push_back(std::move(done));
  send(coordinator_, node_leaving{});
  for (auto next = servers_.begin(); next != servers_.end();) begin_eviction((next++)->first);
}

void node_worker_state::on(server_report& report) {
  const auto found = servers_.find(report.slot);
  if (found == servers_.end()) return;
  auto& hosted = found->second;
  const bool is_new = hosted.server() != report.server;
  if (is_new) {
    by_server_.erase(hosted.server().address());
    hosted.questions.clear();
    announce(hosted, report.server);
  }
  if (is_new && report.server) {
    by_server_[report.server.address()] = report.slot;
    monitor(report.server);
  }
  hosted.last_report = report;
  tell_coordinator(found->first, std::move(report));
  if (is_new && hosted.evict_by) begin_eviction(found->first);
}

void node_worker_state::on(subscribe_replica& /*request*/) {
  const auto replica = sender<workspace_replica_actor>();
  monitor(replicas_[replica.address()] = replica);
  servers_placed all;
  for (const auto& [slot, hosted] : servers_)
    all.servers[hosted.name()] = {hosted.key, hosted.server()};
  send(replica, std::move(all));
}

void node_worker_state::on_down(const caf::actor_addr& who, const std::string& fault) {
  replicas_.erase(who);
  if (who == coordinator_.address()) lose_coordinator();
  const auto ended = by_server_.extract(who);
  if (ended && fault.empty() && servers_.at(ended.mapped()).evict_by) drop(ended.mapped());
}

void node_worker_state::after_message() {
  if (const auto term = setup_.io->lease->term(); std::exchange(term_, term) != term)
    drop_all([term](const hosted_server& hosted) {
      return hosted.is_leased() && hosted.spec->lease_term != term;
    });
  if (servers_.empty())
    for (auto& done : std::exchange(leave_responses_, {})) done.deliver({});
}

time_point node_worker_state::deadline() const {
  return std::min({renew_at_, term_ != 0 ? lease_ends_ : never, next_eviction_});
}

void node_worker_state::on_deadline() {
  if (renew_at_ <= now()) {
    renew_at_ = now() + renewal_pause_;
    // An anonymous message has a stream of its own, so it never waits behind this actor's reports.
    send_anonymously(coordinator_, renew_lease{self(), transports::lease::now()});
  }
  if (lease_ends_ <= now()) lease_ends_ = now() + renewal_pause_;
  if (next_eviction_ > now()) return;
  drop_all(
      [this](const hosted_server& hosted) { return hosted.evict_by.value_or(never) <= now(); });
  next_eviction_ = never;
  for (const auto& [slot, hosted] : servers_)
    next_eviction_ = std::min(next_eviction_, hosted.evict_by.value_or(never));
}

/// The server gets this machine's project and environment, and so its commands and credentials.
slot_id node_worker_state::start(const acquire& request, bool leased) {
  auto spec = *request.spec;
  spec.entry.node.clear();
  spec.project_dir = spec.command_dir = setup_.project_dir;
  spec.environment = setup_.environment;
  spec.cache_key = protocol::sha256_hex(request.key + setup_.project_dir);
  spec.is_on_node = true;
  spec.lease_term = leased ? term_ : 0;
  const auto slot = by_key_[request.key] = ++last_number_;
  const auto& hosted =
      servers_[slot] = {request.key, std::make_shared<server_spec>(std::move(spec))};
  send(setup_.supervisor, acquire{slot,
                                  request.key,
                                  hosted.spec,
                                  request.rules,
                                  request.inherited,
                                  {},
                                  request.earlier_writers});
  return slot;
}

void node_worker_state::begin_eviction(slot_id slot) {
  auto& hosted = servers_.at(slot);
  if (!hosted.server()) return drop(slot);
  if (!hosted.evict_by)
    hosted.evict_by = protocol::expiry(now(), hosted.rules->cluster.drain_timeout);
  next_eviction_ = std::min(next_eviction_, *hosted.evict_by);
  send(hosted.server(), drain_server{});
}

void node_worker_state::drop(slot_id slot, bool lets_calls_finish) {
  const auto hosted = std::move(servers_.extract(slot).mapped());
  send(setup_.supervisor, release{slot, lets_calls_finish});
  if (hosted.coordinator_slot != 0)
    send(coordinator_, server_evicted{hosted.coordinator_slot, hosted.is_leased() && term_ == 0});
  by_coordinator_slot_.erase(hosted.coordinator_slot);
  by_key_.erase(hosted.key);
  by_server_.erase(hosted.server().address());
  std::erase_if(tickets_, [slot](const auto& open) { return open.second.first == slot; });
  announce(hosted, {});
}

void node_worker_state::announce(const hosted_server& hosted, const server_actor& server) {
  for (const auto& [address, replica] : replicas_)
    send(replica, servers_placed{{{hosted.name(), {hosted.key, server}}}});
}

}  // namespace troupe::actors
