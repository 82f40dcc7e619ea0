#pragma once

// Snapshots of the tools, and what each scope makes of them.

#include <map>
#include <optional>

#include <troupe/host.hpp>

#include "actors/runtime/interfaces.hpp"
#include "protocol/tools/catalog.hpp"
#include "protocol/tools/unknown.hpp"

namespace troupe::actors {

/// Where calls to one name go.
struct route {
  slot_id slot = 0;
  /// Null while the server is being set up, and if there is a `refusal`.
  server_actor server;
  std::optional<error> refusal;
  std::string source;
  bool deferred = false;
  shared<protocol::tool_offer> offer;
  std::string node;
  /// On a member that has joined a cluster: whether the route is the coordinator's, and whether
  /// that is out of reach, so that no newer `offer` can be waited for.
  bool from_coordinator = false;
  bool stale = false;
  /// For `host::statuses`. The pointer changes only with the content.
  shared<server_info> info;
  bool has_personal_logins = false;
  /// See `server_config::required`.
  bool required = false;

  bool operator==(const route&) const = default;
};
struct snapshot {
  std::uint64_t revision = 0;
  shared<protocol::catalog> tools;
  std::map<std::string, route, std::less<>> routes;

  /// The error for a name that has no route.
  error unknown_server(const std::string& name) const {
    std::vector<std::string> names;
    for (const auto& [known, to] : routes) names.push_back(known);
    return protocol::unknown_server(name, names);
  }
};
struct catalog_changes {
  /// No route removes the name.
  std::map<std::string, std::optional<route>> routes;
};
struct rebuild {};
struct watch_catalog {
  catalog_watcher watcher;
};
struct snapshot_published {
  shared<snapshot> current;
};
struct follow_resource {
  /// That of the `subscribe` which gets the events.
  std::uint64_t id = 0;
  resource_update resource;
};
struct unfollow_resource {
  std::uint64_t id = 0;
  std::string server;
};
struct followed_changed {};
struct flush {
  workspace_actor asker;
  std::uint64_t ticket = 0;
  bool await_callbacks = false;
};
struct flushed {
  std::uint64_t ticket = 0;
};

struct select_tools {
  std::vector<std::string> names;
  /// As in `call`.
  std::uint64_t revision = 0;
};
struct narrow_scope {
  std::optional<protocol::tool_filter> filter;
  bool needs_approval = false;
};
struct view_changed {
  std::uint64_t scope = 0;
  protocol::scope_view view;
};
struct approval_wanted {
  std::uint64_t scope = 0;
  std::uint64_t ticket = 0;
  troupe::tool tool;
  json_text arguments;
  std::string call_id;
};
struct approval_withdrawn {
  std::uint64_t scope = 0;
  std::uint64_t ticket = 0;
};
struct approval_given {
  std::uint64_t ticket = 0;
  result<bool> verdict;
  /// What the hooks have agreed to, which may differ from what was asked.
  json_text arguments;
};

}  // namespace troupe::actors
