#include "bench/library/sharing_host.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

#include <troupe/caf.hpp>

namespace troupe::bench {

int with_sharing_host(config configuration, const std::function<int(host&)>& body) {
  caf::actor_system_config settings;
  add_message_types(settings);
  settings.set("scheduler.policy", caf::atom("sharing"));
  // By default, an actor that always has mail never gives up its thread.
  settings.set("scheduler.max-throughput", 300);
  caf::actor_system system{settings};
  host runtime = start_host(system, std::move(configuration));
  return body(runtime);
}

}  // namespace troupe::bench
