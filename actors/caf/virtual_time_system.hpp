#pragma once

#include <chrono>
#include <memory>

#include <caf/fwd.hpp>

#include "actors/caf/reactor_scheduler.hpp"

namespace troupe::actors {

/// An actor system on CAF's test scheduler: its actors run only in `run_one`, and its clock moves
/// only in `move_clock`. Any thread may send them messages. The rest is for one thread at a time.
class virtual_time_system {
 public:
  using time_point = std::chrono::steady_clock::time_point;

  explicit virtual_time_system(const system_preparer& prepare);
  ~virtual_time_system();

  caf::actor_system& system();

  /// Lets an actor handle one message. False if none has any.
  bool run_one();

  time_point now() const;
  /// The maximum if there is none.
  time_point next_timer() const;
  /// Also sends the messages of the timers that are due by then.
  void move_clock(time_point to);

 private:
  struct impl;

  std::unique_ptr<impl> impl_;
};

}  // namespace troupe::actors
