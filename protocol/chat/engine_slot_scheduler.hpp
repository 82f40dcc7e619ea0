#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace troupe::protocol {

/// How many engines may run a turn at once, and how many are kept between turns.
struct engine_limits {
  std::size_t running = 0;
  std::size_t idle = 0;
};

/// Whether one chat needs an engine, and whether it has one.
struct engine_demand {
  /// The turn that needs an engine, or 0.
  std::uint64_t turn = 0;
  bool has_engine = false;

  bool operator==(const engine_demand&) const = default;
};

/// Decides which chats may run a turn, in the order in which they ask, and which idle engines stop,
/// the longest idle first. The engine of a chat that waits to run counts as idle.
class engine_slot_scheduler {
 public:
  enum class action : std::uint8_t { run, wait, stop };

  struct decision {
    std::string chat;
    action what = action::run;
    /// For `run` and `wait`.
    std::uint64_t turn = 0;
  };

  /// Records a chat's demand and returns what follows from it. An empty demand removes the chat.
  std::vector<decision> update(const std::string& chat, engine_demand demand, engine_limits limits);

 private:
  struct chat_entry {
    std::string chat;
    engine_demand demand;
    bool is_running = false;
  };

  /// The chat whose turn began or ended longest ago comes first.
  std::vector<chat_entry> chats_;
};

}  // namespace troupe::protocol
