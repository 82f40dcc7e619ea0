#pragma once

// The map of the cluster: which actor takes which message. `messages.hpp` has their fields.

#include <troupe/cluster.hpp>

#include "actors/runtime/messages.hpp"

namespace troupe::actors {

// clang-format off

/// An actor of any interface. Its user casts it to the interface that the service's name implies.
using any_actor = caf::typed_actor<takes<stop>>;

/// A service and the member that offers it. Here and in every message, an empty node name means
/// the coordinator.
struct service_provider {
  std::string node;
  any_actor actor;
};

/// Runs in every member. Keeps a connection to each other member, and knows the services that they
/// offer. A service is an actor with a name.
using peers_actor = caf::typed_actor<
    takes<struct node_addresses>,       // from the dispatcher or the replica
    takes<struct watch_peers>,          // the same
    takes<struct dial_ended>,           // from the network
    takes<struct peer_hello>,           // these three from another member
    takes<struct peer_refused>,
    takes<struct services_offered>,
    takes<struct revocations_known>,    // the same
    answers<struct store_revocations, void>,
    takes<struct revocations_merged>,   // from the revocation list
    takes<struct offer_service>,        // from this member
    answers<struct find_service, std::vector<service_provider>>,
    answers<struct count_clients, std::size_t>,
    takes<stop>>;

/// The dispatcher or the replica, which the peers actor tells when a member comes or goes.
using peer_watcher = caf::typed_actor<takes<struct peer_changed>>;

/// Runs on the coordinator, whose workspace uses it as its supervisor. Hands each server to the real
/// supervisor or to a node's worker, and moves the server when that node is lost or drained.
using dispatcher_actor = caf::typed_actor<
    takes<acquire>,                     // these five from the workspace
    takes<release>,
    takes<update_settings>,
    takes<server_command>,
    takes<client_count_changed>,
    takes<server_report>,               // these five for the workspace
    takes<server_commands_done>,
    takes<server_events>,
    takes<question_asked>,
    takes<question_withdrawn>,
    takes<peer_changed>,
    takes<struct node_inventory>,       // these four from a node's worker
    takes<struct renew_lease>,
    takes<struct server_evicted>,
    takes<struct node_leaving>,
    answers<struct list_nodes, std::vector<node_info>>,
    answers<struct drain_node, void>,
    takes<stop>>;

/// Runs on a node, and uses that node's supervisor on the coordinator's behalf. It keeps the
/// servers that need no lease running while the coordinator is away.
using node_worker_actor = caf::typed_actor<
    takes<struct claim_node>,           // these ten from the dispatcher
    takes<acquire>,
    takes<struct release_unclaimed>,
    takes<release>,
    takes<update_settings>,
    takes<server_command>,
    takes<client_count_changed>,
    takes<struct lease_granted>,
    takes<struct evict_server>,
    takes<drain_node>,
    takes<server_report>,               // these five from the supervisor
    takes<server_commands_done>,
    takes<server_events>,
    takes<question_asked>,
    takes<question_withdrawn>,
    takes<launch_resolved>,             // from the credentials actor
    takes<flow_credit>,                 // on its way back to a server
    takes<struct subscribe_replica>,    // from a replica, which gets `servers_placed`
    answers<struct leave_cluster, void>,
    takes<stop>>;

/// Runs on the coordinator, whose workspace uses it as its catalog. Passes routes and events on to
/// the real catalog and to every member's replica.
using route_publisher_actor = caf::typed_actor<
    takes<catalog_changes>,
    takes<publish>,
    takes<flush>,
    takes<node_addresses>,              // these two from the dispatcher
    takes<struct server_keys>,
    takes<subscribe_replica>,           // these three from a replica
    takes<client_count_changed>,
    answers<struct sync_routes, void>,
    takes<stop>>;

/// Runs on a node or a client, and merges the coordinator's servers with the member's own. The host
/// uses it as its workspace, and the member's real workspace uses it as its catalog.
using workspace_replica_actor = caf::typed_actor<
    takes<struct set_local_workspace>,  // before any other
    answers<configure, void>,
    answers<reload, void>,
    answers<override_settings, void>,
    answers<trust_entries, void>,
    answers<start_servers, void>,
    answers<await_ready, ready_report>,
    answers<list_servers, std::vector<server_info>>,
    answers<describe_server, server_details>,
    answers<connect_server, server_info>,
    answers<stop_server, void>,
    answers<fetch_lists, std::vector<server_list>>,
    answers<read_log, std::string>,
    answers<resolve_server, protocol::launch>,
    answers<shut_down, void>,
    takes<client_count_changed>,
    takes<catalog_changes>,             // these two from the workspace or the publisher
    takes<publish>,
    takes<flush>,
    takes<flushed>,
    takes<launch_resolved>,
    takes<struct full_catalog_next>,    // these four from the publisher
    takes<server_keys>,
    takes<server_events>,
    takes<node_addresses>,
    takes<struct servers_placed>,       // from a node's worker
    takes<peer_changed>,
    takes<stop>>;

// clang-format on

/// The names under which the cluster's own actors are offered as services.
constexpr auto node_worker_service = "node_worker";
constexpr auto dispatcher_service = "dispatcher";
constexpr auto route_publisher_service = "route_publisher";
constexpr auto peers_service = "peers";
constexpr auto workspace_service = "workspace";

}  // namespace troupe::actors
