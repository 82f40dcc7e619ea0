#include "actors/caf/add_type.hpp"
#include "actors/caf/codec.hpp"
#include "actors/cluster/messages.hpp"
#include "protocol/text/digest.hpp"

namespace troupe::actors {

// NOLINTBEGIN(bugprone-macro-parentheses)
void add_cluster_message_types(caf::actor_system_config& system_config) {
#define TROUPE_ADD_CLUSTER_TYPE(type) add_type<type>(system_config, "troupe::cluster::" #type);
  TROUPE_CLUSTER_MESSAGES(TROUPE_ADD_CLUSTER_TYPE)
}

std::string wire_version(std::string_view version) {
#define TROUPE_NAME_OF(type) #type " "
  const auto digest = protocol::sha256_hex(TROUPE_RUNTIME_MESSAGES(TROUPE_NAME_OF)
                                               TROUPE_CLUSTER_MESSAGES(TROUPE_NAME_OF));
#undef TROUPE_NAME_OF
  return std::string{version} + '+' + digest.substr(0, 8);
}

}  // namespace troupe::actors

namespace caf {

TROUPE_CLUSTER_MESSAGES(TROUPE_DEFINE_INSPECT)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace caf
