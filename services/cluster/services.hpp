#pragma once

// How a feature reaches its own actors on the other members. Not part of the public API.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "actors/cluster/interfaces.hpp"

namespace troupe::services {

class runtime;

/// Offers an actor to the other members under a name, if this member is a coordinator or a node.
/// The actor's messages must be listed in a `serialize.cpp`.
void offer_service(runtime& member, std::string name, actors::any_actor actor);

/// Finds the service on one node, where "" is the coordinator. Without `node`, finds it on every
/// member that is in reach, this one included. Messages and requests go straight to that member.
/// The handle ends with the fault `link_lost` when the connection does; search again after that.
///
/// `done` must not block. It gets `usage` outside a cluster or for an unknown node, and
/// `unreachable` for a named node that is down.
void find_service(runtime& member, std::string name, std::optional<std::string> node,
                  std::function<void(result<std::vector<actors::service_provider>>)> done);

}  // namespace troupe::services
