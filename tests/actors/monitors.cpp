// Thousands of scopes observe one server, and each must hear of its end exactly once.

#include <caf/default_attachable.hpp>
#include <caf/system_messages.hpp>

#include "actors/caf/shared_monitor.hpp"
#include "tests/actors/probe.hpp"
#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct observed_actor : stage {
  /// The observers that were told of the failure, in alphabetical order.
  std::multiset<std::string> told;
  const caf::strong_actor_ptr observed = probe::make(system());
  probe& target = dynamic_cast<probe&>(*observed->get());
  std::map<std::string, caf::strong_actor_ptr> observers;

  caf::actor_addr observer(const std::string& name) {
    auto& made = observers[name];
    if (!made)
      made = probe::make(system(), [this, name](const caf::type_erased_tuple& mail) {
        const auto& down = mail.get_as<caf::down_msg>(0);
        if (down.source == observed->address() && down.reason == caf::exit_reason::kill)
          told.insert(name);
      });
    return made->address();
  }

  void join(const std::string& name) {
    actors::add_shared_monitor(observed->address(), observer(name));
  }

  void leave(const std::string& name) {
    actors::remove_shared_monitor(observed->address(), observer(name));
  }

  strings told_of_the_end() {
    target.cleanup(caf::exit_reason::kill, nullptr);
    return {told.begin(), told.end()};
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(monitor_tests, observed_actor)

CAF_TEST(each observer that has not left hears of the end once and with its reason) {
  for (const auto* name : {"first", "leaves", "twice", "twice"}) join(name);
  target.attach(caf::default_attachable::make_monitor(observed->address(), observer("plain")));
  leave("leaves");
  leave("stranger");
  CAF_CHECK_EQUAL(told_of_the_end(), (strings{"first", "plain", "twice"}));
}

CAF_TEST(a crowd takes one place in the list and gives it back when the last has left) {
  for (int number = 0; number < 100; ++number) join(std::to_string(number));
  CAF_CHECK_EQUAL(target.attachments(), 1U);
  for (int number = 0; number < 100; ++number) leave(std::to_string(number));
  CAF_CHECK_EQUAL(target.attachments(), 0U);
  join("later");
  CAF_CHECK_EQUAL(told_of_the_end(), strings{"later"});
}

CAF_TEST(an observer that comes after the end hears of it at once) {
  join("early");
  told_of_the_end();
  leave("early");
  join("late");
  CAF_CHECK_EQUAL(strings(told.begin(), told.end()), (strings{"early", "late"}));
}

CAF_TEST(closed scopes are freed and the others still hear that their server has failed) {
  add("peer");
  start();
  const auto actors_before = system().registry().running();
  std::vector<scope> scopes;
  std::vector<pending<tool_result>> calls;
  for (int number = 0; number < 6; ++number) {
    scopes.push_back(host->open_scope(std::to_string(number)));
    calls.push_back(scopes.back().call("mcp__peer__write", {}));
  }
  run();
  for (std::size_t index = 0; index < scopes.size(); index += 2) scopes[index].close();
  run();
  CAF_CHECK_EQUAL(system().registry().running(), actors_before + 3);
  break_server_actor("peer");
  for (std::size_t index = 1; index < calls.size(); index += 2)
    CAF_CHECK_EQUAL(state(calls[index]), "connection_lost may_have_run");
}

CAF_TEST_FIXTURE_SCOPE_END()
