#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "actors/runtime/catch_as_error.hpp"
#include "transports/io/reactor.hpp"
#include "transports/threads/closable_executor.hpp"

namespace troupe::serving {

/// Runs blocking work on a pool, and its continuation on the reactor's thread, where this object
/// lives. Destroying it stops the work and drops the continuations.
class background_work {
 public:
  background_work(transports::reactor& io, transports::serial_executor pool)
      : pool_(std::move(pool)),
        gate_(std::make_shared<transports::closable_executor>(
            [&io](std::function<void()> task) { io.post(std::move(task)); })) {}
  background_work(const background_work&) = delete;
  background_work& operator=(const background_work&) = delete;
  ~background_work() {
    stopping_.request_stop();
    gate_->close([] {});
  }

  /// `work` takes a `std::stop_token` and gives a `result`, which `done` gets.
  template <class Work, class Done>
  void run(Work work, Done done) {
    pool_([gate = gate_, stop = stopping_.get_token(), work = std::move(work),
           done = std::move(done)]() mutable {
      auto outcome = actors::catch_as_error(errc::unreachable, "OAuth", [&] { return work(stop); });
      // `done` is moved, so that what it holds is destroyed on the reactor's thread.
      gate->post([stop, done = std::move(done), outcome = std::move(outcome)] {
        if (!stop.stop_requested()) done(outcome);
      });
    });
  }

 private:
  const transports::serial_executor pool_;
  const std::shared_ptr<transports::closable_executor> gate_;
  std::stop_source stopping_;
};

}  // namespace troupe::serving
