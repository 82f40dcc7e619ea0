#pragma once

#include <map>
#include <set>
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

  /// Changes the URIs that one gateway or catalog follows.
  void set_follower(const gateway_actor& follower, const follow_uris& request);
  /// Returns whether that actor was a follower.
  bool remove_follower(const caf::actor_addr& ended);
  /// With `follows_all`, also subscribes to every listed resource.
  void update_subscriptions(protocol::session& session, bool follows_all);
  /// The same for only what the followers have changed since. A modern server's listen, and the
  /// facts, name every URI each time, so among many URIs these wait until `deadline`.
  void apply_changes(protocol::session& session, bool follows_all, time_point now);
  bool has_unsent_changes() const { return !changes_.empty(); }
  time_point deadline() const { return report_at_; }
  /// Brings the server and the facts up to date without waiting for that.
  void report_subscriptions(protocol::session& session);
  /// For when there is no session to tell. The next one is told everything.
  void forget_changes();

 private:
  void take_tools(protocol::list_items definitions, const std::string& instructions, bool cached);
  void send_changes(protocol::session& session);
  void count_follower(const std::string& uri, bool follows);

  const server_spec& spec_;
  server_cache& cache_;
  status_reporter& reporter_;
  protocol::server_tool_set tools_;
  std::string instructions_;
  /// The load of the tool list that the last `list_changed` asked for.
  std::uint64_t announced_load_ = 0;
  std::map<caf::actor_addr, std::set<std::string>> followers_;
  /// How many followers each URI has.
  std::map<std::string, std::size_t> follower_counts_;
  /// The URIs that are followed because they are listed.
  std::set<std::string> listed_uris_;
  /// The URIs that have gained their first follower or lost their last, and which of the two.
  std::map<std::string, bool> changes_;
  /// Whether the session has had everything but `changes_`.
  bool is_session_informed_ = false;
  time_point report_at_ = never;
};

}  // namespace troupe::actors
