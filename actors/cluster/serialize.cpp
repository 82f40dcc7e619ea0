// The cluster's own messages that go from one member to another.

#include "actors/caf/remote_messages.hpp"
#include "actors/cluster/messages.hpp"
#include "protocol/text/digest.hpp"

namespace troupe::actors {
namespace {

std::span<const message_codec> cluster_codecs() {
  return codecs_of<
      // Between the peers actors.
      peer_hello, peer_refused, services_offered, revocations_known, store_revocations,
      // Between the dispatcher and a node worker.
      claim_node, node_inventory, release_unclaimed, renew_lease, lease_granted, evict_server,
      server_evicted, node_leaving,
      // To and from a workspace replica.
      subscribe_replica, full_catalog_next, sync_routes, server_keys, servers_placed,
      node_addresses,
      // Requests to another member, and their replies.
      list_nodes, drain_node, leave_cluster, count_clients, find_service, answer<std::size_t>,
      answer<std::vector<node_info>>, answer<std::vector<service_provider>>>;
}

}  // namespace

void add_cluster_message_types(caf::actor_system_config& system_config) {
  add_remote_messages(system_config, message_group::cluster, cluster_codecs());
}

std::string wire_version(std::string_view version) {
  std::string names;
  for (const auto codecs : {runtime_codecs(), cluster_codecs()})
    for (const auto& each : codecs) names.append(each.type->info.name()).append(1, ' ');
  return std::string{version} + '+' + protocol::sha256_hex(names).substr(0, 8);
}

}  // namespace troupe::actors
