#pragma once

// The map of the cluster: which actor takes which message. `messages.hpp` has their fields.

#include <troupe/cluster.hpp>

#include "actors/runtime/messages.hpp"

namespace troupe::actors {

// clang-format off

/// An actor of any interface, for `caf::actor_cast`.
using any_actor = caf::typed_actor<takes<stop>>;

/// A service and the member that offers it. Wherever a node is named, none means the coordinator.
struct provider {
  std::string node;
  any_actor actor;
};

/// One in each member. Keeps a line to each other member, and knows which services they offer.
using peers_actor = caf::typed_actor<
    takes<struct meet>,               // the nodes
    takes<struct watch_peers>,        // from the dispatcher or the branch
    takes<struct dial_ended>,         // from the network
    takes<struct greet>,              // these three from another member
    takes<struct turned_away>,
    takes<struct services_offered>,
    takes<struct offer_service>,      // from this one
    answers<struct find_service, std::vector<provider>>,
    answers<struct count_clients, std::size_t>,
    takes<stop>>;

using peer_watcher = caf::typed_actor<takes<struct peer_changed>>;

/// On the coordinator, stands in for the workspace's supervisor: hands each server to the real one
/// or to a node's agent, and moves it when that node is lost or drained.
using dispatcher_actor = caf::typed_actor<
    takes<acquire>,                   // these five from the workspace
    takes<release>,
    takes<retune>,
    takes<errand>,
    takes<attend>,
    takes<server_report>,             // these five for the workspace
    takes<errands_done>,
    takes<notices>,
    takes<question_asked>,
    takes<question_withdrawn>,
    takes<peer_changed>,
    takes<struct holdings>,           // these four from an agent
    takes<struct lease_wanted>,
    takes<struct vacated>,
    takes<struct node_leaving>,
    answers<struct list_nodes, std::vector<node_info>>,
    answers<struct drain_node, void>,
    takes<stop>>;

/// On a node, uses that node's supervisor on the coordinator's behalf, and outlasts it.
using agent_actor = caf::typed_actor<
    takes<struct take_charge>,        // these ten from the dispatcher
    takes<acquire>,
    takes<struct drop_unclaimed>,
    takes<release>,
    takes<retune>,
    takes<errand>,
    takes<attend>,
    takes<struct lease_granted>,
    takes<struct vacate>,
    takes<drain_node>,
    takes<server_report>,             // these five from the supervisor
    takes<errands_done>,
    takes<notices>,
    takes<question_asked>,
    takes<question_withdrawn>,
    takes<receipt>,                   // on its way back
    takes<struct follow>,             // from a branch, which gets `servers_placed`
    answers<struct leave_cluster, void>,
    takes<stop>>;

/// On the coordinator, stands in for the workspace's catalog, and tells every branch as well.
using herald_actor = caf::typed_actor<
    takes<catalog_changes>,
    takes<publish>,
    takes<flush>,
    takes<meet>,                      // these two from the dispatcher
    takes<struct server_keys>,
    takes<follow>,                    // these three from a branch
    takes<attend>,
    answers<struct catch_up, void>,
    takes<stop>>;

/// On any other member, stands in for the workspace towards the host, and for the catalog towards
/// the workspace: joins the coordinator's servers to the member's own.
using branch_actor = caf::typed_actor<
    takes<struct own_workspace>,      // before any other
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
    takes<attend>,
    takes<catalog_changes>,           // these two from the workspace or the herald
    takes<publish>,
    takes<flush>,
    takes<flushed>,
    takes<launch_resolved>,
    takes<struct catalog_follows>,    // these four from the herald
    takes<server_keys>,
    takes<notices>,
    takes<meet>,
    takes<struct servers_placed>,     // from an agent
    takes<peer_changed>,
    takes<stop>>;

// clang-format on

/// The cluster's own services.
constexpr auto agent_service = "agent";
constexpr auto dispatcher_service = "dispatcher";
constexpr auto herald_service = "herald";
constexpr auto peers_service = "peers";
constexpr auto workspace_service = "workspace";

}  // namespace troupe::actors
