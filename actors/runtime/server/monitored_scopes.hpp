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

  /// The `call_key::caller` of a scope, which is unique for as long as the scope is registered.
  template <class Handle>
  static std::uint64_t id_of(const Handle& scope) {
    return reinterpret_cast<std::uintptr_t>(caf::actor_cast<caf::actor_control_block*>(scope));
  }

  void add(const scope_actor& scope) {
    if (scopes_.try_emplace(id_of(scope), scope).second)
      add_shared_monitor(scope.address(), server_);
  }
  /// For a scope that has ended.
  void remove(std::uint64_t id) { scopes_.erase(id); }

  bool contains(std::uint64_t id) const { return scopes_.contains(id); }
  const scope_actor& at(std::uint64_t id) const { return scopes_.at(id); }

 private:
  const caf::actor_addr server_;
  std::map<std::uint64_t, scope_actor> scopes_;
};

}  // namespace troupe::actors
