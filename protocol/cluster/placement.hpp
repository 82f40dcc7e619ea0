#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include <troupe/settings.hpp>

#include "protocol/time.hpp"

namespace troupe::protocol {

/// Decides which node each server runs on, and when it may run on another.
///
/// A server with several candidates runs under its node's lease. Wherever it may still be alive, it
/// is fenced off from all other nodes until that lease has run out and its keeper has had the time
/// to stop it. A coordinator that has just started assumes that every such server may still be
/// alive. A server without a lease is fenced off only while it stops.
class placement {
 public:
  using candidates = std::vector<std::string>;

  /// Whether a node takes servers, from the most willing to the least.
  enum class availability : std::uint8_t {
    open,
    draining,  ///< Takes only the servers that have nowhere else to go.
    closed,    ///< Down, or about to be.
  };

  explicit placement(time_point started) : started_(started) {}

  void set_rules(const settings& rules);

  void set_availability(const std::string& node, availability next) { nodes_[node].state = next; }
  availability availability_of(const std::string& node) const;

  /// The node has been granted a lease. Returns true if it had none before.
  bool on_lease(const std::string& node, time_point now);
  void on_lease_expired(const std::string& node) { nodes_[node].has_lease = false; }

  /// Takes every server off the node.
  void on_loss(const std::string& node);

  /// Notes whether the node serves another coordinator, and so may hold that one's leases.
  void set_foreign(const std::string& node, bool foreign, time_point now);
  /// Whether a leased server must not be placed, because a candidate serves another coordinator.
  bool is_contested(const candidates& among) const;

  /// Returns the least loaded node that may take the server now, and the first among equals.
  /// Returns an empty name if none may.
  std::string choose(const std::string& server, const candidates& among, time_point now) const;

  /// When a fence no longer stands in the way of `choose`; `never` if none does.
  time_point fenced_until(const std::string& server, const candidates& among, time_point now) const;

  /// Whether any of the nodes is at least as available as `least`.
  bool any_available(const candidates& among, availability least) const;

  void place(const std::string& server, const candidates& among, const std::string& node);

  /// The server's node has been told to stop it.
  void on_released(const std::string& server, time_point now);
  /// The server's node has said that it is stopping it.
  void on_evicted(const std::string& server, time_point now);

 private:
  struct node_record {
    availability state = availability::closed;
    bool has_lease = false;
    /// The latest that a lease from this coordinator can end.
    time_point lease_ends;
    bool is_foreign = false;
    time_point foreign_lease_ends;
    std::size_t load = 0;
  };

  struct assignment {
    std::string node;
    bool leased = false;
  };

  /// Keeps a server from being placed while its last process may still be alive.
  struct fence {
    /// The node that may take the server back at once, if there is one.
    std::string except;
    time_point until;
  };

  void unassign(const std::string& server, time_point stop_begins_by, bool may_return);
  time_point lease_end(const std::string& node) const;

  time_point started_;
  milliseconds lease_{0};
  milliseconds stop_time_{0};
  std::map<std::string, node_record> nodes_;
  std::map<std::string, assignment> assignments_;
  std::map<std::string, fence> fences_;
};

}  // namespace troupe::protocol
