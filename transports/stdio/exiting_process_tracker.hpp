#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "transports/connection.hpp"

namespace troupe::transports {

/// Knows which processes are ending, so that a replacement which fails beside its predecessor can
/// be started again after it: see `connection_end::met_predecessor`. Thread-safe.
class exiting_process_tracker {
 public:
  /// The tracker's record of one server process.
  class process : public std::enable_shared_from_this<process> {
   public:
    process(std::shared_ptr<exiting_process_tracker> all, std::string lineage);

    /// Wraps the handlers of the process's connection, so that the tracker sees its events.
    connection_handlers watch(connection_handlers handlers);
    void announce_end();
    void on_gone();

   private:
    void on_end(connection_end end, const std::function<void(connection_end)>& tell);

    const std::shared_ptr<exiting_process_tracker> all_;
    const std::string lineage_;
    bool began_beside_predecessor_;
    std::atomic<bool> has_spoken_ = false;
    /// These two are under the mutex.
    bool is_ending_ = false;
    bool has_ended_ = false;
  };

 private:
  struct ending {
    std::size_t processes = 0;
    std::vector<std::function<void()>> waiting;
  };

  std::mutex mutex_;
  /// By lineage.
  std::map<std::string, ending> ending_;
};

}  // namespace troupe::transports
