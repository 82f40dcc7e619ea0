// The workspace as one of many clients of a supervisor, which may be in another process.

#include <algorithm>

#include "actors/runtime/workspace/state.hpp"
#include "config/policy/sharing.hpp"

namespace troupe::actors {

void workspace_state::serve(set_supervisor& order, reply_to<void> reply) {
  for (const auto& [name, server] : registry_.servers())
    if (server.slot != 0) send(setup_.supervisor, release{server.slot});
  send(setup_.supervisor, client_count_changed{-client_count_});
  setup_.supervisor = std::move(order.supervisor);
  setup_.tenant = std::move(order.terms);
  setup_.identity.kind = setup_.tenant ? client_kind::commands : client_kind::lone_command;
  if (setup_.tenant) setup_.tenant->identity = identity();
  supervisor_lost_.reset();
  for (const auto& then : std::exchange(pending_registrations_, {})) then();
  monitor(setup_.supervisor);
  send(setup_.supervisor, client_count_changed{client_count_});
  register_tenant_then([] {});
  for (auto& [name, server] : registry_.servers()) registry_.renew(server);
  // By its answer, the supervisor has reported every server that was already running.
  register_tenant_then([this, reply] { answer_after_flush(reply, {}); });
}

void workspace_state::serve(declare_roots& order, reply_to<void> reply) {
  if (setup_.tenant)
    setup_.tenant->roots = std::move(order.roots);
  else
    use_client_roots(std::move(order.roots));
  register_tenant_then([this, reply] { answer_after_flush(reply, {}); });
}

void workspace_state::register_tenant_then(std::function<void()> then) {
  if (!setup_.tenant || supervisor_lost_) return then();
  pending_registrations_.push_back(std::move(then));
  send(setup_.supervisor, register_tenant{*setup_.tenant});
}

void workspace_state::report_entries() {
  entries_reloaded message{config_->project_dir};
  for (const auto& [name, server] : registry_.servers())
    if (server.slot != 0) message.names.insert(name);
  send(setup_.supervisor, std::move(message));
}

void workspace_state::on(tenant_registered& answer) {
  if (pending_registrations_.empty()) return;
  for (const auto slot : answer.misplaced)
    if (auto* server = registry_.find(slot)) renew(*server);
  const auto then = std::move(pending_registrations_.front());
  pending_registrations_.pop_front();
  then();
}

/// Acquires another copy, and starts it if the last one was in use.
void workspace_state::renew(registered_server& server) {
  const bool in_use = server.facts.status != server_status::idle ||
                      server.starts_pending + server.connects_pending > 0;
  registry_.renew(server);
  if (in_use && !registry_.inputs().starts_servers) start(server);
}

/// Each command has a new scope, but must see the tools that an earlier command's call has added.
void workspace_state::reveal_earlier_tools(registered_server& server, server_facts& next) {
  if (!next.offer || next.offer == server.facts.offer) return;
  if (std::ranges::all_of(next.offer->tools, [](const auto& tool) { return tool.gate == 0; }))
    return;
  auto offer = *next.offer;
  for (auto& tool : offer.tools) {
    if (!server.reported) server.earlier_gate = std::max(server.earlier_gate, tool.gate);
    if (tool.gate <= server.earlier_gate) tool.gate = 0;
  }
  next.offer = std::make_shared<protocol::tool_offer>(std::move(offer));
}

void workspace_state::on(client_count_changed& change) {
  client_count_ += change.delta;
  send(setup_.supervisor, change);
}

/// A shared server must suit whoever comes later, so it is not told what its first client can do.
void workspace_state::share(server_spec& spec) const {
  spec.client.elicitation = spec.client.sampling = spec.client.auth_challenges = true;
  spec.client.roots = configuration::share_of(spec.entry) == share_mode::global
                          ? protocol::roots_source::none
                          : protocol::roots_source::asked;
}

std::string workspace_state::key_of(const registered_server& server) const {
  auto key = server.sharing_key();
  // A chat has instances of its own of the in-process servers.
  if (setup_.tenant && server.entry.transport == transport_kind::in_process)
    key += '@' + std::to_string(setup_.tenant->client);
  if (!setup_.tenant && server.disconnects > 0) key += '!' + std::to_string(server.disconnects);
  if (const auto person = login_owner_of(server); person != 0) key += '~' + std::to_string(person);
  if (takes_client_roots(server)) key.append(client_roots_.text());
  return key;
}

void workspace_state::on_down(const caf::actor_addr& who, const std::string& fault) {
  children_.erase(who);
  if (closed_ || who != setup_.supervisor.address()) return;
  const error cause{errc::unreachable, fault.empty() ? "the daemon has stopped" : fault};
  supervisor_lost_ = cause;
  for (const auto& [name, server] : registry_.servers())
    if (server.slot != 0) report_loss(server);
  for (const auto& [key, open] : pending_commands_)
    send(self(), server_commands_done{key.first, {key.second}, cause});
  for (const auto& then : std::exchange(pending_registrations_, {})) then();
}

void workspace_state::report_loss(const registered_server& server) {
  auto facts = server.facts;
  facts.status = server_status::failed;
  facts.failure = supervisor_lost_;
  send(setup_.host, question_withdrawn{server.slot});
  send(self(), server_report{server.slot, {}, std::move(facts)});
}

}  // namespace troupe::actors
