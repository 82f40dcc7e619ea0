#pragma once

#include <map>
#include <string>
#include <vector>

#include "actors/runtime/server/status_reporter.hpp"
#include "protocol/client/session.hpp"

namespace troupe::actors {

/// A server's lists of tools, prompts and resources. Puts each list that loads into the server's
/// facts and its cache, and keeps the session subscribed to the resources that somebody follows.
class server_lists_tracker : private actor_state<server_actor> {
 public:
  server_lists_tracker(pointer actor, const server_setup& setup, server_cache& cache,
                       status_reporter& reporter)
      : actor_state(actor),
        spec_(*setup.spec),
        cache_(cache),
        reporter_(reporter),
        tools_(setup.inherited.offer, setup.restarts) {}
  ~server_lists_tracker();

  const protocol::server_tool_set& tools() const { return tools_; }

  /// Offers the stored lists until the server has given its own.
  void restore(const transports::server_record& stored);
  void on_session_established(const protocol::server_identity& server, bool mirrors_arguments);

  void on_tools_announced(const protocol::session& session, bool during_call);
  /// The load of the tool list that a result must wait for; 0 for none.
  std::uint64_t awaited_tools_load(const protocol::session& session) const {
    return session.list(list_kind::tools).served() < announced_load_ ? announced_load_ : 0;
  }
  void on_tools_load_started() { tools_.on_list_started(); }
  void on_tools_loaded(protocol::list_items definitions, bool is_first);
  /// For the other lists.
  void on_list_loaded(list_kind kind, protocol::list_items items);

  /// Replaces the URIs that one gateway or catalog follows.
  void set_follower(const gateway_actor& follower, std::vector<std::string> uris);
  /// Returns whether that actor was a follower.
  bool remove_follower(const caf::actor_addr& ended) { return followers_.erase(ended) > 0; }
  /// With `follows_all`, also subscribes to every listed resource.
  void update_subscriptions(protocol::session& session, bool follows_all);

 private:
  void take_tools(protocol::list_items definitions, const std::string& instructions, bool cached);

  const server_spec& spec_;
  server_cache& cache_;
  status_reporter& reporter_;
  protocol::server_tool_set tools_;
  std::string instructions_;
  /// The load of the tool list that the last `list_changed` asked for.
  std::uint64_t announced_load_ = 0;
  std::map<caf::actor_addr, std::vector<std::string>> followers_;
};

}  // namespace troupe::actors
