// Requests between two actor systems, over the daemon's kind of channel.

#include <sys/socket.h>

#include <array>
#include <future>

#include "actors/caf/mailboxless_actor.hpp"
#include "actors/caf/reactor_scheduler.hpp"
#include "actors/caf/remote_actor_bridge.hpp"
#include "actors/runtime/messages.hpp"
#include "services/daemon/socket_frame_channel.hpp"
#include "tests/cluster/test_cluster.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct bridge_end {
  transports::reactor io;
  std::shared_ptr<caf::actor_system> system =
      actors::make_reactor_system(io, actors::add_message_types);
  std::shared_ptr<actors::remote_actor_bridge> bridge;

  void open(int socket) {
    bridge = std::make_shared<actors::remote_actor_bridge>(
        *system, [this](std::function<void()> task) { io.post(std::move(task)); },
        services::make_socket_frame_channel(io, transports::unique_fd{socket}),
        actors::remote_actor_bridge::options{"lost"});
  }

  ~bridge_end() { bridge->close(); }
};

/// The far side exports an actor that echoes every request but "hold".
struct bridged_systems {
  counter held;
  bridge_end near, far;
  caf::strong_actor_ptr echo, proxy;

  bridged_systems() {
    std::array<int, 2> ends{};
    CAF_REQUIRE_EQUAL(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), 0);
    near.open(ends[0]);
    far.open(ends[1]);
    echo = actors::mailboxless_actor::make(*far.system, [this](caf::mailbox_element& mail) {
      if (mail.content().get_as<std::string>(0) == "hold") return held.add();
      mail.sender->enqueue(nullptr, mail.mid.response_id(), mail.move_content_to_message(),
                           nullptr);
    });
    far.bridge->export_actor(echo);
    proxy = near.bridge->import_actor();
  }

  /// The reply's text, or "error".
  std::future<std::string> request(const std::string& text) const {
    const auto reply = std::make_shared<std::promise<std::string>>();
    const auto requester =
        actors::mailboxless_actor::make(*near.system, [reply](caf::mailbox_element& mail) {
          const auto& content = mail.content();
          reply->set_value(content.match_elements<caf::error>() ? "error"
                                                                : content.get_as<std::string>(0));
        });
    auto answered = reply->get_future();
    proxy->enqueue(requester, caf::make_message_id(1), caf::make_message(text), nullptr);
    return answered;
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(bridge_tests, bridged_systems)

CAF_TEST(a request over a socket gets its reply and no error when the peer goes later) {
  CAF_CHECK_EQUAL(request("hello").get(), "hello");
  const std::string large(std::size_t{1} << 20, 'x');
  CAF_CHECK(request(large).get() == large);
}

CAF_TEST(a request in flight fails when the peer goes and so does every later one) {
  auto open = request("hold");
  CAF_REQUIRE(held.reaches(1));
  far.bridge->close();
  CAF_CHECK_EQUAL(open.get(), "error");
  CAF_CHECK_EQUAL(request("hello").get(), "error");
}

CAF_TEST(a proxy ends with its actor and then fails requests) {
  std::promise<void> ended;
  proxy->get()->attach_functor([&] { ended.set_value(); });
  actors::mailboxless_actor::end(echo);
  ended.get_future().wait();
  CAF_CHECK_EQUAL(request("hello").get(), "error");
}

CAF_TEST_FIXTURE_SCOPE_END()
