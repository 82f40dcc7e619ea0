#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/temp_dir.hpp"
#include "transports/stdio/connector.hpp"

namespace troupe::test {

/// Runs `task` on the reactor's thread and waits for it.
void run_on(transports::reactor& io, const std::function<void()>& task);

/// An open connection and what came out of it. Waits throw when patience runs out.
class peer {
 public:
  peer(transports::connector& connector, const protocol::launch& target, const settings& rules);

  transports::connection* operator->() const { return link_.get(); }
  void close() { link_.reset(); }

  /// Acknowledges what has come, and waits for the next frame.
  protocol::frame next();
  /// The next frame's text, whether it is a message or noise.
  std::string next_line();
  pid_t next_pid() { return std::stoi(next_line()); }

  /// Waits, acknowledging nothing, until more than `bytes` are outstanding. Returns how many.
  std::size_t outstanding_over(std::size_t bytes);

  transports::connection_end end();
  bool has_ended() const;
  std::size_t frames_waiting() const;
  /// How often frames have been delivered.
  std::size_t batches() const;

 private:
  struct record {
    std::mutex mutex;
    std::condition_variable changed;
    std::vector<protocol::frame> frames;
    std::size_t taken = 0;
    std::size_t cost = 0;
    std::size_t batches = 0;
    std::optional<transports::connection_end> end;
  };

  std::unique_lock<std::mutex> wait_until(const std::function<bool()>& condition);

  std::shared_ptr<record> seen_ = std::make_shared<record>();
  std::unique_ptr<transports::connection> link_;
};

struct stdio_fixture {
  stdio_fixture();
  ~stdio_fixture();

  /// Runs in `folder` with `environment` and `rules`.
  peer open(const std::string& command, std::vector<std::string> args = {});
  peer shell(const std::string& script);
  /// Has completed its handshake.
  peer faulty_server(std::vector<std::string> flags = {});

  /// Writes an executable file below `folder`.
  void write_program(const std::string& name, const std::string& content) const;

  /// Waits until nothing is left of any connection.
  void drain() const;

  temp_dir folder;
  settings rules;
  string_map environment;
  transports::reactor io;
  std::shared_ptr<transports::connector> connector;
};

/// A `tools/call` request.
std::string call(protocol::request_id id, const std::string& tool, const std::string& arguments);

/// Whether the process has ended by now.
bool is_gone(pid_t pid);

}  // namespace troupe::test
