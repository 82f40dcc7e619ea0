// How the dispatcher places servers, and passes messages between the workspace and each server's
// runner, which is a node's worker or the coordinator's own supervisor.

#include <algorithm>
#include <numeric>

#include "actors/cluster/dispatcher/state.hpp"
#include "config/policy/trust.hpp"

namespace troupe::actors {

dispatcher_actor spawn_dispatcher(caf::actor_system& system, dispatcher_setup setup) {
  return spawn_actor<dispatcher_state>(system, std::move(setup));
}

dispatcher_state::dispatcher_state(pointer actor, dispatcher_setup setup)
    : actor_state(actor), setup_(std::move(setup)), placement_(now()) {
  send(setup_.peers, watch_peers{});
}

template <class Message>
void dispatcher_state::run_here(const Message& message) {
  const auto held = deferred_starts_.find(message.slot);
  if (held == deferred_starts_.end()) return send(setup_.supervisor, message);
  held->second.deferred_sends.emplace_back([this, message] { send(setup_.supervisor, message); });
}

void dispatcher_state::on(acquire& request) {
  workspace_ = sender<workspace_actor>();
  apply_settings(request.rules);
  // Any member may call the server, so it may ask for more than this host itself can answer.
  auto spec = *request.spec;
  spec.client.elicitation = spec.client.sampling = true;
  if (!spec.entry.node.empty()) {
    // The next coordinator must arrive at the same key, in whatever environment it starts.
    request.key = "placed " + configuration::content_hash(spec.entry) + spec.entry.name;
    spec.environment = nullptr;
  }
  request.spec = std::make_shared<server_spec>(std::move(spec));
  const auto& name = request.spec->entry.name;
  if (request.spec->entry.node.empty()) {
    if (const auto until = placement_.fenced_until(name, {}, now()); until != never) {
      deferred_starts_[request.slot].fenced_until = until;
      needs_placement_ = true;
    }
    return run_here(request);
  }
  send(setup_.publisher, server_keys{{{name, request.key}}});
  waiting_.insert(request.slot);
  try_to_place(servers_[request.slot] = {.request = request, .waits_since = now()});
}

void dispatcher_state::on(release& notice) {
  const auto gone = servers_.extract(notice.slot);
  deferred_starts_.erase(notice.slot);
  if (!gone) return send(setup_.supervisor, notice);
  send(setup_.publisher, server_keys{{{gone.mapped().name(), ""}}});
  waiting_.erase(notice.slot);
  if (gone.mapped().node.empty()) return;
  send(worker_of(gone.mapped()), notice);
  placement_.on_released(gone.mapped().name(), now());
}

void dispatcher_state::on(update_settings& change) {
  workspace_ = sender<workspace_actor>();
  apply_settings(change.rules);
  if (change.slot == 0)
    for (const auto& [name, node] : nodes_) send(node.worker, change);
  const auto found = servers_.find(change.slot);
  if (found == servers_.end()) return run_here(change);
  found->second.request.rules = change.rules;
  if (!found->second.node.empty()) send(worker_of(found->second), std::move(change));
}

void dispatcher_state::on(server_command& command) {
  const auto found = servers_.find(command.slot);
  if (found == servers_.end()) return run_here(command);
  auto& server = found->second;
  server.wanted = server.wanted || command.kind == server_command_kind::start ||
                  command.kind == server_command_kind::connect;
  auto refusal = server.refusal;
  // A reload does not wait for a node.
  if (command.kind == server_command_kind::check_credentials && server.node.empty())
    refusal = error{errc::unreachable, "is on no node that is in reach"};
  if (refusal)
    return send(workspace_, server_commands_done{command.slot, {command.ticket}, *refusal});
  server.pending_commands.emplace(command.ticket, command);
  if (!server.node.empty()) send(worker_of(server), std::move(command));
}

/// False if the message is from a node that the server has been taken from.
bool dispatcher_state::is_from_current_runner(slot_id slot) const {
  const auto from = sender<caf::actor_addr>();
  if (from == setup_.supervisor.address()) return true;
  const auto found = servers_.find(slot);
  return found != servers_.end() && !found->second.node.empty() &&
         worker_of(found->second).address() == from;
}

void dispatcher_state::on(server_report& report) {
  if (!is_from_current_runner(report.slot)) return;
  if (const auto found = servers_.find(report.slot); found != servers_.end()) {
    report.facts.node = found->second.node;
    found->second.facts = report.facts;
    found->second.was_running = report.facts.status != server_status::idle;
  }
  send(workspace_, std::move(report));
}

void dispatcher_state::on(server_commands_done& done) {
  if (!is_from_current_runner(done.slot)) return;
  if (const auto found = servers_.find(done.slot); found != servers_.end())
    for (const auto ticket : done.tickets) found->second.pending_commands.erase(ticket);
  send(workspace_, std::move(done));
}

/// The workspace gives the credit back, even for a server that it no longer has.
void dispatcher_state::on(server_events& batch) {
  send(workspace_, std::move(batch));
}

void dispatcher_state::on(question_asked& asked) {
  if (is_from_current_runner(asked.slot)) send(workspace_, std::move(asked));
}

void dispatcher_state::on(question_withdrawn& withdrawn) {
  if (is_from_current_runner(withdrawn.slot)) send(workspace_, withdrawn);
}

void dispatcher_state::on(server_evicted& notice) {
  if (!is_from_current_runner(notice.slot)) return;
  auto& server = servers_.at(notice.slot);
  if (notice.lease_expired) placement_.on_lease_expired(server.node);
  placement_.on_evicted(server.name(), now());
  const auto node = member_called(server.node);
  unplace(server, {errc::connection_lost, notice.lease_expired ? "the lease of " + node + " ran out"
                                                               : node + " was drained"});
}

void dispatcher_state::after_message() {
  if (std::exchange(needs_placement_, false)) {
    next_placement_at_ = never;
    for (const auto slot : std::set{waiting_}) try_to_place(servers_.at(slot));
    move_drained_servers();
    std::erase_if(deferred_starts_, [this](const auto& item) {
      const auto& [until, deferred_sends] = item.second;
      if (until > now()) {
        next_placement_at_ = std::min(next_placement_at_, until);
        return false;
      }
      for (const auto& deferred : deferred_sends) deferred();
      return true;
    });
  }
  answer_waiters();
}

/// With no candidate in reach, a server that has run waits as long as the reconnect ladder lasts.
void dispatcher_state::try_to_place(node_server& server) {
  const auto& among = server.candidates();
  const bool all_tried =
      std::ranges::all_of(among, [this](const auto& node) { return has_been_tried(node); });
  const auto& ladder = rules_->reconnect.ladder;
  const auto give_up_at =
      server.waits_since + std::accumulate(ladder.begin(), ladder.end(), milliseconds{0});
  if (const auto node = placement_.choose(server.name(), among, now()); !node.empty())
    return place(server, node);
  if (placement_.is_contested(among)) return give_up(server);
  if (placement_.any_available(among, availability::draining))
    next_placement_at_ =
        std::min(next_placement_at_, placement_.fenced_until(server.name(), among, now()));
  else if (all_tried && (server.last_node.empty() || give_up_at <= now()))
    give_up(server);
  else if (all_tried)
    next_placement_at_ = std::min(next_placement_at_, give_up_at);
}

void dispatcher_state::place(node_server& server, const std::string& node) {
  const auto slot = server.request.slot;
  waiting_.erase(slot);
  placement_.place(server.name(), server.candidates(), node);
  server.refusal.reset();
  auto request = server.request;
  if (!server.last_node.empty()) {
    request.inherited = server.facts;
    request.inherited->status =
        server.was_running ? server_status::reconnecting : server_status::idle;
    if (!server.was_running) request.inherited->failure.reset();
  }
  server.request.earlier_writers.clear();
  server.node = server.last_node = node;
  const auto& worker = worker_of(server);
  send(worker, std::move(request));
  if (server.was_running)
    send(worker,
         server_command{slot, 0, server_command_kind::connect, protocol::connect_reason::restart});
  else if (server.wanted && server.pending_commands.empty())
    send(worker, server_command{slot});
  for (const auto& [ticket, command] : server.pending_commands) send(worker, command);
}

void dispatcher_state::unplace(node_server& server, const error& cause) {
  server.node.clear();
  server.facts.node.clear();
  server.is_evicting = false;
  server.waits_since = now();
  server.facts.subscriptions = nullptr;
  if (server.was_running) {
    server.facts.status = server_status::reconnecting;
    server.facts.failure = cause;
  }
  waiting_.insert(server.request.slot);
  needs_placement_ = true;
  send(workspace_, question_withdrawn{server.request.slot});
  report(server);
}

void dispatcher_state::give_up(node_server& server) {
  error cause{errc::config, {}};
  for (const auto& name : server.candidates()) {
    if (placement_.availability_of(name) != availability::closed) continue;
    if (!cause.message.empty()) cause.message += '\n';
    if (!rules_->nodes.contains(name)) {
      cause.message += member_called(name) + " is not among the configuration's \"nodes\"";
      continue;
    }
    const auto& failure = nodes_.at(name).failure;
    cause.message += failure ? failure->message : member_called(name) + " is starting or stopping";
    cause.code = errc::unreachable;
  }
  if (std::exchange(server.refusal, cause) == cause) return;
  server.facts.status = server_status::failed;
  server.facts.failure = cause;
  report(server);
  for (const auto& [ticket, command] : std::exchange(server.pending_commands, {}))
    send(workspace_, server_commands_done{server.request.slot, {ticket}, cause});
}

void dispatcher_state::report(const node_server& server) {
  send(workspace_, server_report{server.request.slot, {}, server.facts});
}

}  // namespace troupe::actors
