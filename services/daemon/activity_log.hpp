#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <troupe/result.hpp>

namespace troupe::actors {
class server_activity_observer;
}

namespace troupe::daemon {

/// What the daemon's copies have been doing: their processes, and the most recent calls with their
/// arguments and results. It is only in memory. Server actors write it and the daemon's own thread
/// reads it, so it has a lock.
class activity_log : public std::enable_shared_from_this<activity_log> {
 public:
  static constexpr std::size_t most_calls = 500;
  static constexpr std::size_t most_bytes = std::size_t{8} << 20;
  /// Arguments or a result beyond this are not kept.
  static constexpr std::size_t largest_kept = std::size_t{1} << 20;

  /// One copy of a server. It lasts for as long as a call of it is kept.
  struct copy_state {
    std::uint64_t id = 0;
    std::string server;
    std::string project;
    std::shared_ptr<const std::vector<std::string>> secrets;
    int process = 0;
    std::optional<std::chrono::steady_clock::time_point> connected_at;
    std::uint64_t calls = 0;
    std::uint64_t running_calls = 0;
    std::uint64_t connections = 0;
  };

  /// Who made a call, if that is a relay.
  struct caller {
    std::string host;
    std::string project;
  };

  struct call {
    std::uint64_t id = 0;
    std::shared_ptr<const copy_state> copy;
    std::shared_ptr<const caller> made_by;
    bool is_relayed = false;
    std::string method;
    std::string tool;
    json_text arguments;
    std::size_t argument_bytes = 0;
    std::chrono::steady_clock::time_point began;
    /// The caller's own id for it; may be empty.
    std::string callers_id;
    /// These are set once it has ended. `ended_as` counts the calls in the order of their ends.
    std::uint64_t ended_as = 0;
    std::chrono::steady_clock::duration duration{0};
    result<json_text> outcome;
    std::size_t result_bytes = 0;
    /// The memory that it keeps alive.
    std::size_t held_bytes = 0;
  };

  std::shared_ptr<actors::server_activity_observer> observe(std::uint64_t copy, std::string server,
                                                            std::string project);

  /// Names the calls that this client makes from now on. Null forgets the client.
  void name_client(std::uint64_t client, std::shared_ptr<const caller> named);
  std::shared_ptr<const caller> client_named(std::uint64_t client) const;

  /// Calls `listener` once, when the next call begins or ends, or a copy connects or disconnects.
  /// It replaces the previous listener, and runs under the lock, so it may only post a task.
  void notify_once(std::function<void()> listener);

  /// Oldest first. Each has a snapshot of its copy.
  std::vector<call> calls() const;
  /// An empty state for a copy that has ended.
  copy_state state_of(std::uint64_t copy) const;

 private:
  class observer;

  call* find(std::uint64_t id);
  void keep_within_limits();
  void note_change();

  mutable std::mutex mutex_;
  std::map<std::uint64_t, std::shared_ptr<copy_state>> copies_;
  std::map<std::uint64_t, std::shared_ptr<const caller>> callers_;
  /// Their ids are consecutive. One without a `copy` was given back unsent.
  std::deque<call> calls_;
  std::function<void()> listener_;
  std::size_t held_bytes_ = 0;
  std::uint64_t last_call_ = 0;
  std::uint64_t last_ended_ = 0;
};

}  // namespace troupe::daemon
