#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tests/actors/stage.hpp"

namespace troupe::test {

/// Drives a stage one event at a time, in an order that the test chooses. Each mailbox keeps its
/// order. Messages are not serialised, which would take most of the time.
class stepper {
 public:
  explicit stepper(stage& driven);

  /// Creates the host, and runs nothing.
  void start();

  /// The actors that have something to do are numbered from 0, anew after each event.
  std::size_t runnable_actors() const;
  std::uint64_t id_of(std::size_t runnable) const;
  /// The type of its next message.
  std::string next_mail_of(std::size_t runnable) const;
  /// Lets it handle one message. Returns what it threw, if anything.
  std::optional<std::string> run_actor(std::size_t runnable);
  /// The id of the actor that is running, or ran last.
  std::uint64_t running_actor() const;
  std::size_t live_actors() const;

  /// Each makes an actor fail once it has handled the mail that it has now. The second takes the
  /// actor that last launched the command, or its scheduler, and is false if that has ended.
  void break_actor(std::size_t runnable);
  bool break_server_actor(const std::string& command, bool scheduler);

  task_queue& blocking_work();
  task_queue& callbacks();

  /// Since the stage was made.
  milliseconds now() const;
  /// Zero or less if one is due, and the maximum if there is none.
  milliseconds until_next_timer() const;
  void ring_next_timer();
  /// Rings no timer.
  void move_clock(milliseconds duration);

 private:
  stage& stage_;
  stage::impl& parts_;
};

}  // namespace troupe::test
