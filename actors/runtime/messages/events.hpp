#pragma once

// Events on their way to subscribers.

#include <optional>

#include <troupe/host.hpp>

#include "actors/runtime/interfaces.hpp"
#include "actors/runtime/messages/connections.hpp"

namespace troupe::actors {

struct publish {
  std::vector<event> events;
  flow_credit credit;
  /// Servers of which late subscribers need no longer hear.
  std::vector<std::string> forgotten;
};
struct subscribe {
  std::uint64_t id = 0;
  std::uint8_t topic = 0;
  host_actor subscriber;
  /// For the log.
  log_level level = log_level::debug;
  /// For a subscriber to one resource.
  std::optional<resource_update> resource;
};
struct unsubscribe {
  std::uint64_t id = 0;
};
struct events_arrived {
  std::uint64_t id = 0;
  std::vector<event> events;
};
struct events_handled {
  std::uint64_t id = 0;
};

}  // namespace troupe::actors
