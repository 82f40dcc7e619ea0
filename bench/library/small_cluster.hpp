#pragma once

#include <troupe/host.hpp>

#include "tests/support/network.hpp"

namespace troupe::bench {

/// A coordinator and a node on loopback, as two `troupe` processes, with the server on the node.
class small_cluster {
 public:
  explicit small_cluster(const config& configuration);

  host join() const;
  pid_t coordinator() const { return coordinator_->pid(); }

 private:
  test::temp_dir dir_;
  test::reserved_port node_port_, coordinator_port_;
  std::optional<test::process> node_, coordinator_;
};

}  // namespace troupe::bench
