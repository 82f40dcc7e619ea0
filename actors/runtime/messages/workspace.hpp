#pragma once

// What a workspace is asked and told.

#include <optional>
#include <set>

#include <troupe/host.hpp>

#include "actors/runtime/interfaces.hpp"
#include "actors/runtime/workspace/registry_inputs.hpp"

namespace troupe::actors {

struct configure {
  shared<config> configuration;
};
/// Gets every server from this supervisor from now on.
struct set_supervisor {
  supervisor_actor supervisor;
  std::optional<tenant_info> terms;
};
/// The host is a command, which shares what its project's other commands know of lost state.
struct act_as_command {};
/// From a client's workspace to its host's, which sends `registry_changed` now and after each
/// change.
struct watch_registry {};
struct registry_changed {
  shared<registry_inputs> inputs;
};
struct declare_roots {
  json_text roots;
};
/// What the gateway's client can do. It comes before that client's first list or call.
struct declare_capabilities {
  /// Empty for all servers.
  std::string server;
  protocol::relayed_capabilities capabilities;
};
struct reload {};
struct files_changed {};
struct discovered {
  result<shared<config>> configuration;
  /// Unset if the store was not asked, or could not say.
  std::optional<std::set<std::string, std::less<>>> trusted;
  /// Why it could not.
  std::string store_problem;
};
struct override_settings {
  std::optional<bool> project_config;
  std::optional<std::vector<std::string>> filters;
  std::optional<bool> resource_notifications;
};
struct trust_entries {
  std::vector<server_config> entries;
};
struct start_servers {};
struct await_ready {
  /// Unset to wait for the start-up window.
  std::optional<ready_options> options;
  bool awaits_callbacks = false;
};
struct read_configuration {};
struct list_servers {};
struct describe_server {
  std::string server;
};
struct connect_server {
  std::string server;
  protocol::connect_reason demand = protocol::connect_reason::connection;
  std::optional<server_config> entry;
  /// Set if another member of a cluster asks. That member is not told that its state was lost.
  std::optional<client_identity> requester;
};
struct replace_entry {
  std::string server;
  server_config entry;
  /// The auth challenge that this answers.
  server_actor asker;
  std::uint64_t question = 0;
};
struct stop_server {
  std::string server;
  /// Unset to leave it idle.
  std::optional<remove_options> removal;
  /// As in `connect_server`.
  std::optional<client_identity> requester;
};
struct fetch_lists {
  std::string server;
  std::vector<list_kind> lists;
  bool refresh = false;
  /// Leaves an idle server idle if its lists are cached, and gives each list's own failure.
  bool is_for_gateway = false;
};
struct read_log {
  std::string server;
};
struct resolve_server {
  std::string server;
  bool with_token = true;
};

}  // namespace troupe::actors
