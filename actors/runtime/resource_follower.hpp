#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "actors/caf/actor.hpp"
#include "actors/runtime/messages.hpp"

namespace troupe::actors {

/// The catalog's part in a host's subscriptions to single resources. Tells whichever actor runs a
/// server which URIs are wanted, and a subscriber why its server cannot serve it.
class resource_follower : private actor_state<catalog_actor> {
 public:
  resource_follower(pointer actor, events_actor events)
      : actor_state(actor), events_(std::move(events)) {}

  void add(const follow_resource& request);
  void remove(const unfollow_resource& notice);
  /// Sends what has changed since the last call, in the subscriptions or in the routes.
  void update(const snapshot& current);

 private:
  struct followed_server {
    /// By subscription.
    std::map<std::uint64_t, std::string> uris;
    /// The subscriptions that `problem` has not been sent to.
    std::set<std::uint64_t> uninformed;
    std::optional<error> problem;
    server_actor told;
    /// How many subscriptions each URI has.
    std::map<std::string, std::size_t> counts;
    /// The URIs that have gained or lost a subscription since `told` was last sent any.
    std::set<std::string> changed;
    /// Only a new subscription starts the server. Otherwise `host::disconnect` would not last.
    bool starts = false;
  };

  void report_problem(const std::string& name, followed_server& followed, const snapshot& current);

  const events_actor events_;
  std::map<std::string, followed_server> servers_;
};

}  // namespace troupe::actors
