#pragma once

#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <troupe/host.hpp>

#include "tests/actors/fake_server.hpp"
#include "tests/support/test.hpp"

namespace caf {
class actor_system;
}

namespace troupe::actors {
class cluster_host_extension;
}

namespace troupe::test {

using namespace std::chrono_literals;
using strings = std::vector<std::string>;

/// The real actors behind the public API, on CAF's test scheduler with its virtual clock, and with
/// fake servers. Nothing happens except in `run` and `advance`. Every message between actors is
/// also serialised and read back. With `TROUPE_TEST_FAR_NODE` set, the server actors run in
/// another process: see `far_node`.
class stage {
 public:
  stage();
  ~stage();

  config setup;
  host_options options;
  std::optional<troupe::host> host;

  /// Adds an entry whose command is its name, and returns the server behind that command.
  fake_server& add(const std::string& name);
  fake_server& add_remote(const std::string& name);
  fake_server& server(const std::string& command);
  server_config& entry(const std::string& name);

  /// Creates the host and runs it.
  void start();
  /// Shuts the host down and destroys it.
  void stop();

  /// Runs until nothing is left to do without time passing.
  void run();
  void advance(milliseconds duration);
  bool has_timers() const;

  /// Ends the actor that runs the server, or its scheduler, with an error.
  void break_server_actor(const std::string& command, bool scheduler = false);

  /// After `start`: from now on each of the catalog's snapshots takes that long on the virtual
  /// clock, and is counted in `snapshots`.
  void slow_down_snapshots(milliseconds cost);
  int snapshots = 0;

  template <class T>
  result<T> get(const pending<T>& operation) {
    run();
    if (!operation.ready()) throw std::runtime_error("the operation is still pending");
    return operation.get();
  }

  /// `ok`, `pending`, or the error's code and delivery.
  template <class T>
  std::string state(const pending<T>& operation) {
    run();
    if (!operation.ready()) return "pending";
    const auto outcome = operation.get();
    if (outcome) return "ok";
    return std::string{to_string(outcome.error().code)} + ' ' +
           std::string{to_string(outcome.error().delivery)};
  }

  /// The same for a call that may be told of lost state, which takes 200 ms.
  std::string state_after_delay(const pending<tool_result>& sent) {
    if (state(sent) == "pending") advance(milliseconds{200});
    return state(sent);
  }

  /// Calls through the main scope, and runs.
  pending<tool_result> call(const std::string& server_name, const std::string& tool,
                            call_options with = {});
  server_info info(const std::string& name);
  std::string status(const std::string& name);
  /// The tools' own names.
  strings tools(const scope& viewer);

  /// What the host has been told.
  std::map<std::string, strings> statuses;
  std::string log;

  /// While set, callbacks queue up, or blocking work does.
  bool hold_callbacks = false;
  bool hold_blocking_work = false;

  /// Each `!command` that was started, with the function that ends it.
  std::vector<std::pair<std::string, std::function<void(result<std::string>)>>> commands;
  std::function<void()> files_changed;

  /// For the stage of a node, which has other servers than the fake ones. `other_work` runs when no
  /// actor can, and returns whether there was any.
  std::shared_ptr<actors::cluster_host_extension> cluster;
  std::function<std::unique_ptr<transports::connection>(const protocol::launch&,
                                                        transports::connection_handlers)>
      open_connection;
  std::function<bool()> other_work;
  caf::actor_system& system() const;

 private:
  friend class stepper;
  struct impl;

  void assemble();

  std::unique_ptr<impl> impl_;
};

bool contains(const strings& list, const std::string& item);

}  // namespace troupe::test
