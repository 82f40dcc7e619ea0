// The relay checks no JSON, but it must not spoil any.

#include "apps/relay/relay_session.hpp"
#include "tests/fuzz/support/tools.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {

/// A line is the client's, or after `<` the daemon's. An empty one replaces the daemon.
void check_relay(std::string_view input) {
  relay::relay_session talk;
  bool all_json = true;
  const auto pass_on = [&] {
    while (talk.take_roots_change()) talk.on_roots_taken();
    for (auto* out : {&talk.to_client, &talk.to_daemon}) {
      for (std::string_view line; out->first_line(line); out->drop(line.size() + 1))
        MUST(!all_json || is_json_line(line));
      MUST(out->empty());
    }
    MUST(talk.waiting_bytes() > 0 || !talk.has_waiting_request());
  };

  talk.on_connected();
  for (auto line : lines_of(input)) {
    const bool from_daemon = line.starts_with('<');
    if (from_daemon) line.remove_prefix(1);
    if (line.empty()) {
      talk.on_lost();
      MUST(!talk.has_calls());
      talk.on_connected();
    } else {
      all_json = all_json && is_json_line(line);
      from_daemon ? talk.from_daemon(line) : talk.from_client(line);
    }
    pass_on();
  }
  talk.give_up_on_roots();
  talk.on_lost();
  talk.refuse_waiting("there is no daemon");
  pass_on();
  MUST(talk.waiting_bytes() == 0);
}

}  // namespace troupe::fuzz
