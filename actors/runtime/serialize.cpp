#include "actors/caf/add_type.hpp"
#include "actors/caf/codec.hpp"
#include "actors/runtime/messages.hpp"

namespace troupe::actors {

// NOLINTBEGIN(bugprone-macro-parentheses)
void add_message_types(caf::actor_system_config& system_config) {
#define TROUPE_ADD_TYPE(type) add_type<type>(system_config, "troupe::" #type);
  TROUPE_RUNTIME_MESSAGES(TROUPE_ADD_TYPE)
}

}  // namespace troupe::actors

namespace caf {

TROUPE_RUNTIME_MESSAGES(TROUPE_DEFINE_INSPECT)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace caf
