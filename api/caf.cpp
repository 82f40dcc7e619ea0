#include <troupe/caf.hpp>

#include "actors/runtime/messages.hpp"
#include "api/assembly.hpp"

namespace troupe {

void add_message_types(caf::actor_system_config& system_config) {
  actors::add_message_types(system_config);
}

host start_host(caf::actor_system& system, config configuration, host_options options) {
  return api::host_in_system(system, std::move(configuration), std::move(options));
}

}  // namespace troupe
