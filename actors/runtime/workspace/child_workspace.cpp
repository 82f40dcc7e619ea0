// The workspace of one of a host's own clients, such as a person at its gateway or a chat. It has
// no configuration of its own, but follows the host's, and uses the host's supervisor.

#include "actors/runtime/workspace/state.hpp"

namespace troupe::actors {

void workspace_state::on(watch_registry& /*request*/) {
  const auto child = sender<workspace_actor>();
  monitor(children_[child.address()] = child);
  if (registry_.inputs().configuration)
    send(child, registry_changed{std::make_shared<registry_inputs>(registry_.inputs())});
}

void workspace_state::update_children() {
  if (!registry_.inputs().configuration || !registry_.take_change() || children_.empty()) return;
  const shared<registry_inputs> inputs = std::make_shared<registry_inputs>(registry_.inputs());
  for (const auto& [address, child] : children_) send(child, registry_changed{inputs});
}

void workspace_state::on(registry_changed& copy) {
  if (closed_) return;
  const auto& inputs = *copy.inputs;
  const bool was_started = registry_.inputs().starts_servers && config_;
  const bool was_reloaded = config_ && registry_.inputs().reloads != inputs.reloads;
  on_discovered_ = nullptr;
  config_ = inputs.configuration;
  environment_ = inputs.environment;
  disk_ = inputs.disk;
  use_settings(*inputs.rules);
  registry_.follow(inputs);
  if (inputs.starts_servers && !was_started)
    for (auto& [name, server] : registry_.servers())
      if (server.slot != 0 && server.starts_pending + server.commands_held == 0) start(server);
  if (was_reloaded) check_all_credentials();
  // Even without servers, scopes need a first snapshot.
  send(setup_.catalog, std::exchange(changes_, {}));
}

}  // namespace troupe::actors
