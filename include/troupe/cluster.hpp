#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <troupe/host.hpp>

namespace troupe {

/// Writes a folder `dir/NAME` with the certificates of each member. The first call also makes the
/// cluster's authority, whose key stays in `dir`.
result<void> init_cluster(const std::string& dir, const std::vector<std::string>& names);

/// A cluster member's certificates and address.
struct cluster_options {
  /// This member's folder from `init_cluster`.
  std::string tls_dir;
  /// `HOST:PORT`: where a coordinator or a node listens, with port 0 for a free one, or the
  /// coordinator to join. A coordinator that nobody joins needs none.
  std::string address;
  /// For a node: the only commands and `!command`s that it runs. Each is a program as an entry
  /// names it, or a pattern with `*` and `?` for the whole command line.
  std::vector<std::string> allowed_commands{"*"};
  /// For a short-lived program, as the `troupe` commands are. All such members with one project and
  /// certificate on one machine are one client, so each finds the state that the last one set up.
  bool is_command = false;
};

/// Each of these gives an ordinary host without waiting for other members, or fails with `config`
/// if it lacks valid certificates, and with `usage` for an address that it cannot use.
///
/// The coordinator runs the configuration, and places the entries that have a `node`.
result<host> start_coordinator(config configuration, const cluster_options& where,
                               host_options options = {});

/// The host's servers are the coordinator's, not those of `configuration`; any that it is given
/// later with `connect` or `apply` run here and are its alone. `wait_ready` fails with
/// `unreachable` while the coordinator is out of reach, and the host goes on trying.
result<host> join_cluster(config configuration, const cluster_options& where,
                          host_options options = {});

/// Runs what a coordinator places here, in the project and environment of `configuration`. The
/// host is joined as above once that coordinator has called.
result<host> start_node(config configuration, const cluster_options& where,
                        host_options options = {});

/// A node as the coordinator sees it.
struct node_info {
  std::string name;
  std::string address;
  /// Whether the coordinator is in touch with it.
  bool up = false;
  /// Whether it takes no servers; see `cluster::drain`.
  bool draining = false;
  /// Sorted.
  std::vector<std::string> servers;
  /// Why it is not up, once that is known.
  std::optional<troupe::error> error;
};

/// The whole cluster as the coordinator sees it.
struct cluster_status {
  /// Sorted by name.
  std::vector<node_info> nodes;
  /// The hosts and gateway replicas that have joined, apart from nodes.
  std::size_t clients = 0;
};

/// The cluster that a host is a member of. Thread-safe. For any other host, each operation fails
/// with `usage`.
class cluster {
 public:
  /// May outlive `member`.
  explicit cluster(const host& member);

  /// Where this member listens, with the port that was chosen; empty if it does not.
  std::string address() const;

  /// Asks the coordinator. Fails with `unreachable` while that is out of reach.
  pending<cluster_status> status() const;

  /// Lets the calls on a node finish, and ends when its servers have moved. One that has no other
  /// candidate to go to stays until it has. Lasts until `resume`, or until the node restarts.
  pending<void> drain(std::string node) const;

  /// Lets a drained node take servers again.
  pending<void> resume(std::string node) const;

  /// Shuts out every certificate with this name, for good, and ends its connections. `dir` is that
  /// of `init_cluster`, whose key signs the revocation. Gives the nodes that have stored it, as the
  /// coordinator has. Any other member learns of it when it next connects to one that knows.
  pending<std::vector<std::string>> revoke(const std::string& dir, const std::string& name) const;

  /// For a node that is about to shut down: lets all calls finish and gives up all servers.
  pending<void> leave() const;

  class impl;

 private:
  std::shared_ptr<impl> impl_;
};

}  // namespace troupe
