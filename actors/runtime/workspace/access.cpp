// The client that a workspace calls for: its access to the servers, its state keys, its
// capabilities and its roots.

#include "actors/runtime/workspace/state.hpp"
#include "config/policy/effective_criteria.hpp"
#include "protocol/text/digest.hpp"

namespace troupe::actors {

client_identity workspace_state::identity() const {
  if (!setup_.identity.is_command()) return setup_.identity;
  return client_named(setup_.identity.kind,
                      config_ ? config_->project_dir + '\0' + disk_->project : "");
}

void workspace_state::on(act_as_command& /*order*/) {
  setup_.identity.kind = client_kind::lone_command;
}

void workspace_state::on(access_wanted& wanted) {
  if (closed_) return;
  const auto answer = [this, wanted, scope = sender<scope_actor>()](
                          const registered_server* server, const result<std::string>& outcome) {
    access_granted grant{wanted.slot};
    if (outcome && server->slot == wanted.slot)
      grant = {wanted.slot, wanted.level, published_[server->entry.name].server, identity().id};
    if (grant.server == wanted.server) return send(scope, std::move(grant));
    after_flush([this, scope, grant] { send(scope, grant); });
  };
  auto* server = registry_.find(wanted.slot);
  if (server == nullptr) return answer(nullptr, error{errc::cancelled});
  server_command command{.kind = server_command_kind::use, .access = wanted.level};
  if (wanted.level == protocol::access_level::write) command.state_keys = state_keys_of(*server);
  send_command(*server, std::move(command), answer);
}

/// Gives two keys for the client's state in this server. The one by name survives a change of the
/// entry, and the one by sharing key survives a change of the name. Commands whose environments
/// differ use copies that run side by side, so for them the environment counts too.
std::vector<std::string> workspace_state::state_keys_of(const registered_server& server) const {
  const auto prefix =
      "state of " + std::to_string(identity().id) + " in " + capabilities_for(server).key();
  const auto named = prefix + config_->project_dir + '\0' + server.entry.name;
  auto by_key = protocol::sha256_hex(prefix + server.sharing_key());
  if (!setup_.identity.is_command()) return {protocol::sha256_hex(named), std::move(by_key)};
  const auto criteria = configuration::effective_sharing_criteria(
      registry_.policy_of(server.entry.name), server.entry, config_->project_dir, *environment_);
  return {digest_in(named, criteria.variables), std::move(by_key)};
}

client_identity workspace_state::own_requester() const {
  return setup_.io->cluster ? setup_.io->cluster->client() : identity();
}

void workspace_state::forget_writes_to(const std::string& name, const client_identity& requester) {
  const auto server = registry_.find(name);
  if (!server) return;
  (*server)->facts.writers.erase(requester.id);
  if (!setup_.io->cluster) send(setup_.supervisor, forget_writes{state_keys_of(**server)});
}

/// The coordinator's own state ends with it, so its successor need not be told.
void workspace_state::store_writers_of(const registered_server& server) {
  auto writers = server.facts.writers;
  writers.erase(own_requester().id);
  if (std::exchange((*stored_writers_)[server.entry.name], writers) != writers)
    save_writers(*setup_.io, *config_, server.entry.name, writers);
}

/// An entry that demands one copy for several clients is told of Troupe's own capabilities.
protocol::relayed_capabilities workspace_state::capabilities_for(
    const registered_server& server) const {
  const auto& [only, capabilities] = client_capabilities_;
  if (capabilities.declared.empty() || (!only.empty() && only != server.entry.name) ||
      server.entry.transport == transport_kind::in_process)
    return {};
  const auto share = configuration::share_of(registry_.effective_entry(server));
  return share == share_mode::project || share == share_mode::global
             ? protocol::relayed_capabilities{}
             : capabilities;
}

void workspace_state::serve(declare_capabilities& order, reply_to<void> reply) {
  // A chat's engine connects to servers that the chat has been using already.
  if (client_capabilities_.capabilities.declared.empty() &&
      setup_.identity.kind != client_kind::chat) {
    client_capabilities_ = std::move(order);
    for (auto& [name, server] : registry_.servers()) {
      if (server.slot == 0 || capabilities_for(server).declared.empty()) continue;
      send(setup_.supervisor, release{.slot = server.slot, .keeps_entry = true});
      renew(server);
    }
  }
  // A relay's servers have waited for this, so that none has to start twice.
  if (setup_.identity.kind == client_kind::relay && !registry_.inputs().starts_servers) {
    start_servers start;
    return serve(start, reply);
  }
  reply->deliver({});
}

bool workspace_state::takes_client_roots(const registered_server& server) const {
  return !client_roots_.empty() && !registry_.effective_entry(server).roots &&
         configuration::share_of(server.entry) != share_mode::global;
}

/// A modern server asks the client itself, in each call.
void workspace_state::use_client_roots(json_text roots) {
  if (!client_roots_.empty() && configuration::same_roots(client_roots_, roots)) return;
  client_roots_ = std::move(roots);
  for (auto& [name, server] : registry_.servers()) {
    const auto& facts = server.facts;
    const bool has_them =
        !facts.roots.empty() && configuration::same_roots(facts.roots, client_roots_);
    if (takes_client_roots(server) && !has_them && !facts.is_modern) renew(server);
  }
}

}  // namespace troupe::actors
