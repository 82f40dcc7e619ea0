#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "actors/caf/actor.hpp"
#include "actors/runtime/server/cache.hpp"
#include "actors/runtime/spawn.hpp"

namespace troupe::actors {

/// Holds a server's facts and its unsent events, and sends them to the supervisor in order: first
/// the facts, then the events, then the results of commands. Whoever hears of an event therefore
/// sees the lists that it speaks of.
class status_reporter : private actor_state<server_actor> {
 public:
  /// `cache` knows the secrets to mask in the log.
  status_reporter(pointer actor, const server_setup& setup, const server_cache& cache);

  /// Until `start`, `flush` sends nothing.
  void start() { is_started_ = has_changed_ = true; }
  bool is_started() const { return is_started_; }

  const server_facts& facts() const { return facts_; }
  /// For changes that need no report of their own, because a status follows them.
  server_facts& edit_quietly() { return facts_; }
  server_facts& edit() {
    has_changed_ = true;
    return facts_;
  }
  /// Reports at once, so that no status is skipped.
  void set_status(server_status status, std::optional<error> failure);
  void discard_changes() { has_changed_ = false; }

  void add(event happened) { events_.push_back(std::move(happened)); }
  void log(log_level level, std::string_view message);

  /// Sends the flow credit for some frames along with the events that they caused. Returns false if
  /// they caused none, and the connection can have its credit back at once.
  bool lend_credit(std::uint64_t attempt, std::uint64_t cost);
  void on_credit_returned(std::uint64_t cost) { lent_credit_ -= cost; }
  void forget_credit() { lent_credit_ = 0; }
  /// If so, Troupe may have stopped reading, so the server's silence proves nothing.
  bool awaits_credit() const { return lent_credit_ > 0; }

  void flush_facts();
  void flush();
  void finish_commands(std::vector<std::uint64_t> tickets, result<std::string> outcome);

 private:
  const supervisor_actor supervisor_;
  const server_cache& cache_;
  server_facts facts_;
  bool is_started_ = false;
  bool has_changed_ = false;
  std::vector<event> events_;
  flow_credit events_credit_;
  std::uint64_t lent_credit_ = 0;
};

}  // namespace troupe::actors
