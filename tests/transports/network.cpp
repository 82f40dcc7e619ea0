#include "transports/cluster/network.hpp"

#include <filesystem>
#include <future>

#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"

using namespace troupe;

CAF_TEST(a connection that a heartbeat aborts as it begins is closed) {
  const test::temp_dir members;
  CAF_REQUIRE(transports::issue_certificates(members.path(), {"any"}).has_value());
  const auto join = [&] {
    return transports::open_network({members.path() / "any", "127.0.0.1:0", "test", test::patience})
        .value();
  };
  const auto count_descriptors = [] {
    return std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {});
  };
  const auto before = count_descriptors();
  {
    std::promise<void> held, let_go;
    std::promise<bool> connected;
    const auto caller = join();
    const auto callee = join();
    const auto visitor = join();
    callee.channels->accept_with([](const auto& /*line*/) {});
    // This runs on the broker's thread, which then finds the connection and a heartbeat at once.
    caller.channels->accept_with([&](const auto& /*line*/) {
      held.set_value();
      let_go.get_future().wait();
    });
    visitor.channels->dial(caller.address, [](const auto& /*line*/) {});
    CAF_REQUIRE(held.get_future().wait_for(test::patience) == std::future_status::ready);
    caller.channels->dial(callee.address,
                          [&](const auto& made) { connected.set_value(made.has_value()); });
    auto arrival = connected.get_future();
    // CAF's own clock times the heartbeats, twice a second.
    CAF_CHECK(arrival.wait_for(milliseconds{600}) == std::future_status::timeout);
    let_go.set_value();
    CAF_CHECK(arrival.get());
  }
  CAF_CHECK_EQUAL(count_descriptors(), before);
}
