#include "actors/runtime/server/status_reporter.hpp"

#include "protocol/text/text.hpp"

namespace troupe::actors {

status_reporter::status_reporter(pointer actor, const server_setup& setup,
                                 const server_cache& cache)
    : actor_state(actor), supervisor_(setup.supervisor), cache_(cache), facts_(setup.inherited) {
  facts_.restarts = setup.restarts;
  facts_.owner.reset();
}

void status_reporter::set_status(server_status status, std::optional<error> failure) {
  facts_.status = status;
  facts_.failure = std::move(failure);
  facts_.timed_out = facts_.timed_out && status == server_status::reconnecting;
  has_changed_ = false;
  send(supervisor_, server_report{0, self(), facts_});
}

void status_reporter::log(log_level level, std::string_view message) {
  add(log_record{level, {}, protocol::escape_line(cache_.redact(message))});
}

bool status_reporter::lend_credit(std::uint64_t attempt, std::uint64_t cost) {
  if (events_.empty()) return false;
  events_credit_ = {self(), attempt, cost};
  lent_credit_ += cost;
  return true;
}

void status_reporter::flush_facts() {
  if (is_started_ && has_changed_) set_status(facts_.status, facts_.failure);
}

void status_reporter::flush() {
  flush_facts();
  if (is_started_ && !events_.empty())
    send(supervisor_,
         server_events{0, std::exchange(events_, {}), std::exchange(events_credit_, {})});
}

void status_reporter::finish_commands(std::vector<std::uint64_t> tickets,
                                      result<std::string> outcome) {
  send(supervisor_, server_commands_done{0, std::move(tickets), std::move(outcome)});
}

}  // namespace troupe::actors
