#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "actors/runtime/io_services.hpp"

namespace troupe::test {

class stage;

/// Makes a stage the coordinator of a cluster whose one node, `far`, is a child process and is
/// reached over TLS. The child has a stage too, and the two move in step on one virtual clock. The
/// fake servers stay with the test, so the child's connections lead back here over a socket.
class far_node {
 public:
  using time_point = std::chrono::steady_clock::time_point;
  using opener = std::function<std::unique_ptr<transports::connection>(
      const protocol::launch&, transports::connection_handlers)>;

  /// Whether `TROUPE_TEST_FAR_NODE` is set.
  static bool is_wanted();

  /// Starts the node, with the store of `near`, and adds it to that stage's `setup`.
  far_node(stage& near, opener open);
  ~far_node();

  std::shared_ptr<actors::cluster_host_extension> coordinator() const;

  /// Lets the node and the network work. False once nothing is left to do or on its way.
  bool step();

  /// The node's next timer.
  time_point next_timer() const;

  void break_server_actor(const std::string& command, bool scheduler);

 private:
  struct impl;
  std::unique_ptr<impl> impl_;
};

}  // namespace troupe::test
