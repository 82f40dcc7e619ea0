#include <map>

#include <rapidcheck.h>

#include "protocol/lifecycle/breaker.hpp"
#include "protocol/lifecycle/reconnect_backoff_plan.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::protocol;
using namespace std::chrono_literals;

namespace {

/// A plan with its breaker, and a server that does as it is told.
struct plan_run {
  reconnect_settings rules;
  reconnect_backoff_plan plan{rules};
  breaker guard;
  time_point now;
  std::optional<plan_action::ask_permit> asking;
  std::uint64_t attempt = 0;
  bool connected = false;
  std::map<std::uint64_t, int> releases;

  void perform(const reconnect_backoff_plan::actions& actions) {
    for (const auto& action : actions) {
      if (const auto* ask = std::get_if<plan_action::ask_permit>(&action)) asking = *ask;
      if (const auto* open = std::get_if<plan_action::open>(&action)) {
        attempt = open->attempt;
        connected = false;
      }
      if (std::holds_alternative<plan_action::stop_retrying>(action)) attempt = 0;
      if (const auto* release = std::get_if<plan_action::release>(&action))
        for (const auto ticket : release->tickets) ++releases.at(ticket);
    }
  }

  void answer_permit() {
    const auto ask = std::exchange(asking, {});
    if (!ask) return;
    if (ask->reset_breaker) guard = {};
    auto refusal = ask->new_reconnect ? guard.count_reconnect(now, rules) : std::nullopt;
    perform(plan.on_permit(ask->attempt, refusal ? refusal : guard.count_spawn(now, rules)));
  }

  void end(attempt_end how) {
    if (attempt == 0) return;
    if (connected) how = attempt_end::lost;
    connected = how == attempt_end::connected;
    const bool lives = connected || how == attempt_end::slow;
    perform(plan.on_attempt(std::exchange(attempt, lives ? attempt : 0), how, {}, now));
  }
};

}  // namespace

CAF_TEST(whoever waits for a connection is answered exactly once) {
  CAF_CHECK(rc::check([] {
    plan_run run;
    for (const int step :
         *rc::gen::container<std::vector<int>>(rc::gen::resize(100, rc::gen::inRange(0, 15)))) {
      if (step < 7) {
        run.end(static_cast<attempt_end>(step));
      } else if (step < 10) {
        const auto ticket = run.releases.size() + 1;
        run.releases[ticket] = 0;
        run.perform(run.plan.on_demand(static_cast<connect_reason>(step - 7), ticket));
      } else if (step < 14) {
        run.answer_permit();
      } else {
        run.perform(run.plan.on_deadline(run.now += 3s));
      }
    }
    for (int round = 0; round < 20; ++round) {
      run.answer_permit();
      run.end(attempt_end::failed);
      run.perform(run.plan.on_deadline(run.now += 5s));
    }
    for (const auto& item : run.releases) RC_ASSERT(item.second == 1);
    RC_ASSERT(run.plan.deadline() == never && !run.asking);
  }));
}

CAF_TEST(the breaker lets through no more than its limit in any window and no fewer) {
  CAF_CHECK(rc::check([] {
    const reconnect_settings rules;
    breaker guard;
    time_point now;
    std::vector<time_point> allowed;
    for (const int pause : *rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 12))) {
      now += std::chrono::seconds{pause};
      const auto recent =
          std::ranges::count_if(allowed, [&](time_point at) { return now - at < 30s; });
      RC_ASSERT(guard.count_reconnect(now, rules).has_value() == (recent >= 5));
      if (recent < 5) allowed.push_back(now);
    }
  }));
}
