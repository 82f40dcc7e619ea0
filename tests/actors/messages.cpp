// Requests between actors, and messages that go to another process.

#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>

#include "actors/caf/actor.hpp"
#include "actors/runtime/messages.hpp"
#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct name_wanted {};

using named_actor =
    caf::typed_actor<actors::answers<name_wanted, std::string>, actors::takes<actors::stop>>;
using stoppable_actor = caf::typed_actor<actors::takes<actors::stop>>;

static_assert(actors::answers_with<named_actor, name_wanted, std::string>);
static_assert(!actors::answers_with<named_actor, name_wanted, void>);
static_assert(!actors::takes_message<named_actor, name_wanted>);
static_assert(!actors::takes_message<stoppable_actor, actors::reload>);

/// Answers with its name, or delegates to `next` if there is one.
class named_state : public actors::actor_state<named_actor> {
 public:
  named_state(pointer actor, std::string name, named_actor next)
      : actor_state(actor), name_(std::move(name)), next_(std::move(next)) {}

  void on(name_wanted& wanted, actors::promise<std::string> reply) {
    if (next_) reply.delegate(next_, wanted);
    reply.deliver(name_);
  }
  void on(actors::stop& /*order*/) { quit(); }

 private:
  std::string name_;
  named_actor next_;
};

/// Forwards what is not in its interface to `next`, if there is one.
class forwarding_state : public actors::actor_state<stoppable_actor> {
 public:
  forwarding_state(pointer actor, named_actor next) : actor_state(actor), next_(std::move(next)) {}

  void on(actors::stop& /*order*/) { quit(); }
  bool on_unhandled(const actors::unhandled_message& message) {
    message.forward_to(next_);
    return static_cast<bool>(next_);
  }

 private:
  named_actor next_;
};

/// Makes one request, and writes down the reply.
class requester_state : public actors::actor_state<stoppable_actor> {
 public:
  requester_state(pointer actor, const named_actor& target, std::string* heard)
      : actor_state(actor) {
    request<std::string>(target, name_wanted{},
                         [this, heard](const std::optional<result<std::string>>& reply) {
                           *heard = reply ? reply->value() : "no reply";
                           quit();
                         });
  }

  void on(actors::stop& /*order*/) { quit(); }
};

struct requesting_stage : stage {
  named_actor named(std::string name, named_actor next = {}) {
    return actors::spawn_actor<named_state>(system(), std::move(name), std::move(next));
  }

  named_actor forwarding_to(named_actor next) {
    return caf::actor_cast<named_actor>(
        actors::spawn_actor<forwarding_state>(system(), std::move(next)));
  }

  std::string ask(const named_actor& target) {
    std::string heard;
    const auto requester = actors::spawn_actor<requester_state>(system(), target, &heard);
    run();
    return heard;
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(message_tests, requesting_stage)

CAF_TEST(a request is answered by its receiver or by the actor that it is passed to) {
  CAF_CHECK_EQUAL(ask(named("first")), "first");
  CAF_CHECK_EQUAL(ask(named("first", named("second"))), "second");
  CAF_CHECK_EQUAL(ask(forwarding_to(named("behind"))), "behind");
}

CAF_TEST(a request that nobody can answer ends without a reply) {
  const auto ended = named("ended");
  actors::send_anonymously(ended, actors::stop{});
  run();
  CAF_CHECK_EQUAL(ask(ended), "no reply");
  CAF_CHECK_EQUAL(ask({}), "no reply");
  CAF_CHECK_EQUAL(ask(forwarding_to({})), "no reply");
}

CAF_TEST(only a listed message is written and only a known one is read) {
  std::vector<char> bytes;
  actors::any_message local{name_wanted{}};
  CAF_CHECK(caf::binary_serializer(system(), bytes)(local) == caf::sec::unknown_type);

  actors::any_message sent{actors::client_count_changed{-3}};
  actors::any_message received;
  CAF_REQUIRE(!caf::binary_serializer(system(), bytes)(sent));
  CAF_REQUIRE(!caf::binary_deserializer(system(), bytes)(received));
  CAF_CHECK_EQUAL(received.find<actors::client_count_changed>()->delta, -3);

  for (const std::size_t group_or_index : {0, 1}) {
    auto damaged = bytes;
    damaged[group_or_index] = '\xff';
    CAF_CHECK(caf::binary_deserializer(system(), damaged)(received) == caf::sec::unknown_type);
  }
}

CAF_TEST_FIXTURE_SCOPE_END()
