#pragma once

// For the unit tests of a host, with any test framework: a real `host` on a virtual clock, whose
// servers are fakes. It starts no process and never sleeps.
//
//     troupe::testing::simulation simulation;
//     auto db = simulation.add_server("db");
//     db.set_answer("insert", "done").crash_on("insert");
//     auto host = simulation.make_host();
//     auto outcome = host.main_scope().call("mcp__db__insert", {}).get();  // may_have_run

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <troupe/host.hpp>
#include <troupe/local_server.hpp>
#include <troupe/typed_tool.hpp>

namespace troupe::testing {

/// A call that a `fake_server` has read.
struct received_call {
  /// The server's own name for the tool.
  std::string tool;
  json_text arguments;
  /// Empty if the call had no `_meta`.
  json_text meta;
  /// When it was read, by `simulation::now`.
  milliseconds time{0};
  /// Whether the host has since told the server to stop it.
  bool cancelled = false;
};

/// Stands in for a server's process. Like most of those, it speaks a revision of MCP with sessions,
/// so a restart can lead to `state_lost`. As a `local_server` it can have any tools, resources and
/// prompts, and the host hears when they change. Copies share the server.
class fake_server : public local_server {
 public:
  /// Makes `tool` give this answer from now on. Adds the tool if there is none of that name.
  fake_server& set_answer(const std::string& tool, reply answer);

  /// Each decides what happens to one call of `tool`, once the server has read it. Several apply to
  /// the next calls in turn. The process exits; or the call is never answered, though others are;
  /// or its handler runs that much later. They throw `std::invalid_argument` for an unknown tool.
  fake_server& crash_on(const std::string& tool);
  fake_server& hang_on(const std::string& tool);
  fake_server& delay_on(const std::string& tool, milliseconds delay);

  /// The process exits now, if it runs.
  void crash();

  /// Until `resume`, the server reads nothing, not even a ping or a new process's handshake.
  void stall();
  void resume();

  /// While set, each new process exits at once.
  void fail_launches(bool failing = true);

  /// The calls that were read, oldest first, by all of the server's processes.
  std::vector<received_call> calls() const;
  /// How often the server was launched.
  std::size_t launches() const;

  class impl;

 private:
  explicit fake_server(std::shared_ptr<impl> state);

  std::shared_ptr<impl> fake_;
};

/// For a `simulation`.
struct simulation_options {
  /// How far one `pending::get` may move the clock. With zero, only `advance` and
  /// `pending::wait_for` move it.
  milliseconds max_wait = std::chrono::hours{24};
  /// How long, in real time, a handler or callback may take before it ends or waits for a
  /// `pending`. After that the test's wait throws `std::logic_error`.
  milliseconds block_limit = std::chrono::seconds{10};
};

/// Runs hosts and fake servers in a fixed order, on a virtual clock.
///
/// Nothing happens except in `run`, in `advance`, and while the test waits for a `pending` or
/// destroys a host. When nothing else is left to do, a wait moves the clock to the next timer. A
/// `get` that would never return throws `std::logic_error`.
///
/// Callbacks and handlers run one at a time on other threads, while the test's thread waits. A
/// handler may wait for a `pending`. If it blocks on anything else, nothing else runs meanwhile.
class simulation {
 public:
  explicit simulation(simulation_options options = {});

  /// Gives the fake server of that name, which at first has no tools.
  fake_server add_server(const std::string& name);

  /// Creates a host, and does a `run`, so that its servers are connected. Each fake server takes
  /// the place of the entry of its name, whose timeouts and other rules still apply, or else gets a
  /// new entry. An entry with no fake fails to start. An entry that the host gets later must have a
  /// fake's name as its `command`. There is no store unless `options` names one. Such a host cannot
  /// have a gateway or chats.
  host make_host(config configuration = {}, host_options options = {});

  /// Runs all that can happen without time passing.
  void run();
  /// Moves the clock, and runs all that is due on the way.
  void advance(milliseconds duration);
  /// The virtual time since this object was created.
  milliseconds now() const;

 private:
  class impl;

  std::shared_ptr<impl> impl_;
};

}  // namespace troupe::testing
