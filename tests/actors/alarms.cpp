// An actor's one timer.

#include "actors/caf/actor.hpp"
#include "actors/runtime/interfaces.hpp"
#include "actors/runtime/messages.hpp"
#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

class quits_on_time : public actors::actor_state<caf::typed_actor<actors::takes<actors::stop>>> {
 public:
  using actor_state::actor_state;

  void on(actors::stop& /*order*/) { quit(); }
  protocol::time_point deadline() const { return due_; }

  void on_deadline() {
    due_ += 1h;
    quit();
  }

 private:
  protocol::time_point due_ = now() + 1s;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(alarm_tests, stage)

CAF_TEST(an actor that quits does not live on until its next deadline) {
  const auto quitting = actors::spawn_actor<quits_on_time>(system());
  const auto ended = std::make_shared<bool>(false);
  quitting->attach_functor([ended] { *ended = true; });
  advance(999ms);
  CAF_CHECK(!*ended);
  advance(1ms);
  CAF_CHECK(*ended);
  CAF_CHECK(!has_timers());
}

CAF_TEST_FIXTURE_SCOPE_END()
