// The network between members, without the runtime.

#include <future>

#include "tests/cluster/test_cluster.hpp"
#include "transports/cluster/network.hpp"

using namespace troupe;
using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(channel_tests, test_cluster)

// LeakSanitizer judges the memory.
CAF_TEST(a network that closes amid heartbeats frees its port and its memory) {
  const milliseconds hasty{8};
  std::string address = "127.0.0.1:0";
  for (int round = 0; round < 200; ++round) {
    const auto opened = transports::open_network({tls("hub"), address, "test", hasty});
    CAF_REQUIRE(opened.has_value());
    address = opened->address;
  }
}

CAF_TEST(
    a network that closes while a channel is being made answers its caller and frees its memory) {
  for (int round = 0; round < 100; ++round) {
    const auto callee = transports::open_network({tls("hub"), "127.0.0.1:0", "test", patience});
    const auto caller = transports::open_network({tls("a"), {}, "test", patience});
    std::promise<void> reached, answered;
    callee->channels->accept_with([&](const auto& /*channel*/) { reached.set_value(); });
    caller->channels->dial(callee->address, [&](const auto& /*channel*/) { answered.set_value(); });
    reached.get_future().wait();
    (round % 2 == 0 ? caller : callee)->channels->close();
    (round % 2 == 0 ? callee : caller)->channels->close();
    CAF_REQUIRE(answered.get_future().wait_for(patience) == std::future_status::ready);
  }
}

CAF_TEST_FIXTURE_SCOPE_END()
