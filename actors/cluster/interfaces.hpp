#pragma once

// The map of the cluster: which actor takes which message. `messages.hpp` has their fields.

#include <troupe/cluster.hpp>

#include "actors/runtime/messages.hpp"

namespace troupe::actors {

// clang-format off

/// An actor of any interface, for `caf::actor_cast`.
using any_actor = caf::typed_actor<takes<stop>>;

/// A service and the member that offers it. Wherever a node is named, none means the coordinator.
struct service_provider {
  std::string node;
  any_actor actor;
};

/// One in each member. Keeps a line to each other member, and knows which services they offer.
using peers_actor = caf::typed_actor<
    takes<struct node_addresses>,               // the nodes
    takes<struct watch_peers>,        // from the dispatcher or the branch
    takes<struct dial_ended>,         // from the network
    takes<struct peer_hello>,              // these three from another member
    takes<struct peer_refused>,
    takes<struct services_offered>,
    takes<struct offer_service>,      // from this one
    answers<struct find_service, std::vector<service_provider>>,
    answers<struct count_clients, std::size_t>,
    takes<stop>>;

using peer_watcher = caf::typed_actor<takes<struct peer_changed>>;

/// On the coordinator, stands in for the workspace's supervisor: hands each server to the real one
/// or to a node's agent, and moves it when that node is lost or drained.
using dispatcher_actor = caf::typed_actor<
    takes<acquire>,                   // these five from the workspace
    takes<release>,
    takes<update_settings>,
    takes<server_command>,
    takes<client_count_changed>,
    takes<server_report>,             // these five for the workspace
    takes<server_commands_done>,
    takes<server_events>,
    takes<question_asked>,
    takes<question_withdrawn>,
    takes<peer_changed>,
    takes<struct node_inventory>,           // these four from an agent
    takes<struct renew_lease>,
    takes<struct server_evicted>,
    takes<struct node_leaving>,
    answers<struct list_nodes, std::vector<node_info>>,
    answers<struct drain_node, void>,
    takes<stop>>;

/// On a node, uses that node's supervisor on the coordinator's behalf, and outlasts it.
using node_worker_actor = caf::typed_actor<
    takes<struct claim_node>,        // these ten from the dispatcher
    takes<acquire>,
    takes<struct release_unclaimed>,
    takes<release>,
    takes<update_settings>,
    takes<server_command>,
    takes<client_count_changed>,
    takes<struct lease_granted>,
    takes<struct evict_server>,
    takes<drain_node>,
    takes<server_report>,             // these five from the supervisor
    takes<server_commands_done>,
    takes<server_events>,
    takes<question_asked>,
    takes<question_withdrawn>,
    takes<flow_credit>,                   // on its way back
    takes<struct subscribe_replica>,             // from a branch, which gets `servers_placed`
    answers<struct leave_cluster, void>,
    takes<stop>>;

/// On the coordinator, stands in for the workspace's catalog, and tells every branch as well.
using route_publisher_actor = caf::typed_actor<
    takes<catalog_changes>,
    takes<publish>,
    takes<flush>,
    takes<node_addresses>,                      // these two from the dispatcher
    takes<struct server_keys>,
    takes<subscribe_replica>,                    // these three from a branch
    takes<client_count_changed>,
    answers<struct sync_routes, void>,
    takes<stop>>;

/// On any other member, stands in for the workspace towards the host, and for the catalog towards
/// the workspace: joins the coordinator's servers to the member's own.
using workspace_replica_actor = caf::typed_actor<
    takes<struct set_local_workspace>,      // before any other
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
    takes<catalog_changes>,           // these two from the workspace or the herald
    takes<publish>,
    takes<flush>,
    takes<flushed>,
    takes<launch_resolved>,
    takes<struct full_catalog_next>,    // these four from the herald
    takes<server_keys>,
    takes<server_events>,
    takes<node_addresses>,
    takes<struct servers_placed>,     // from an agent
    takes<peer_changed>,
    takes<stop>>;

// clang-format on

/// The cluster's own services.
constexpr auto node_worker_service = "node_worker";
constexpr auto dispatcher_service = "dispatcher";
constexpr auto route_publisher_service = "route_publisher";
constexpr auto peers_service = "peers";
constexpr auto workspace_service = "workspace";

}  // namespace troupe::actors
