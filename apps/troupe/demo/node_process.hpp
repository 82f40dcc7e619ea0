#pragma once

#include <sys/types.h>

#include <string>

#include "transports/os/unique_fd.hpp"

namespace troupe::cli {

/// A `troupe node` on a free loopback port, which cannot outlive this process. For the main thread.
class node_process {
 public:
  /// Its certificates are in `folder/name`, and all else that it touches in `folder`. Waits until
  /// it listens, and throws `bad_result` if it does not.
  node_process(const std::string& folder, const std::string& name);
  ~node_process() { end(false); }
  node_process(const node_process&) = delete;
  node_process& operator=(const node_process&) = delete;

  pid_t pid() const { return pid_; }
  const std::string& address() const { return address_; }

  /// Waits for its end.
  void end(bool with_sigkill);

 private:
  pid_t pid_ = 0;
  transports::unique_fd errors_;
  std::string address_;
};

}  // namespace troupe::cli
