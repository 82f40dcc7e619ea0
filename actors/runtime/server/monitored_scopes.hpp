#pragma once

#include <map>

#include "actors/caf/shared_monitor.hpp"
#include "actors/runtime/interfaces.hpp"

namespace troupe::actors {

/// The scopes that have called a server, each of which it monitors.
class monitored_scopes {
 public:
  explicit monitored_scopes(caf::actor_addr server) : server_(std::move(server)) {}
  ~monitored_scopes() {
    for (const auto& [id, scope] : scopes_) remove_shared_monitor(scope.address(), server_);
  }
  monitored_scopes(const monitored_scopes&) = delete;
  monitored_scopes& operator=(const monitored_scopes&) = delete;

  /// The `call_key::caller` of a scope, or 0 if it has not called. Scopes are numbered as they
  /// come, so that the order of their calls does not depend on addresses.
  template <class Handle>
  std::uint64_t id_of(const Handle& scope) const {
    const auto found = ids_.find(caf::actor_cast<caf::actor_control_block*>(scope));
    return found != ids_.end() ? found->second : 0;
  }

  /// Gives the scope's id.
  std::uint64_t add(const scope_actor& scope) {
    auto& id = ids_[caf::actor_cast<caf::actor_control_block*>(scope)];
    if (id != 0) return id;
    scopes_.emplace(id = ++last_id_, scope);
    add_shared_monitor(scope.address(), server_);
    return id;
  }
  /// For a scope that has ended.
  void remove(std::uint64_t id) {
    if (const auto ended = scopes_.extract(id))
      ids_.erase(caf::actor_cast<caf::actor_control_block*>(ended.mapped()));
  }

  bool contains(std::uint64_t id) const { return scopes_.contains(id); }
  const scope_actor& at(std::uint64_t id) const { return scopes_.at(id); }

 private:
  const caf::actor_addr server_;
  std::map<std::uint64_t, scope_actor> scopes_;
  std::map<const caf::actor_control_block*, std::uint64_t> ids_;
  std::uint64_t last_id_ = 0;
};

}  // namespace troupe::actors
