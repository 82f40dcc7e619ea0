// What a host owns and hears when its servers run on other members.

#include "tests/cluster/test_cluster.hpp"

using namespace troupe;
using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(joined_host_tests, test_cluster)

CAF_TEST(a node without a launch hook does not run the servers of a coordinator that has one) {
  open_node("a");
  add("far", {"a"});
  add("near", {});
  open_coordinator({.on_launch = [](process_launch&) { return result<void>{}; }});
  auto& guest = open_client();
  guest.connect(server_config{.name = "mine", .command = "/nowhere/server"}).get();
  auto report = guest.wait_ready().get().value();
  CAF_CHECK_EQUAL(report.connected, words{"near"});
  CHECK_CONTAINS(report.reasons["far"].message, "its coordinator sets on_launch");
  CHECK_CONTAINS(report.reasons["mine"].message, "/nowhere/server");
}

CAF_TEST(the statuses of a joined host follow the coordinator and show its loss) {
  add("near", {});
  open_coordinator();
  auto& guest = open_client();
  guest.wait_ready().get().value();
  CAF_CHECK(guest.statuses() == guest.servers().get().value());
  CAF_CHECK(guest.statuses().at(0).status == server_status::connected);
  close("hub");
  const auto shows_loss = [&] { return guest.statuses().at(0).status != server_status::connected; };
  for (const deadline limit{patience}; !shows_loss() && limit.left_ms() > 0;) guest.servers().get();
  CAF_CHECK(shows_loss());
}

CAF_TEST(a raw request takes the only copy of a server as a write does) {
  add("near", {}, {"--state"});
  auto& hub = open_coordinator();
  auto& guest = open_client();
  guest.wait_ready().get().value();
  guest.request("near", "ping").get().value();
  CAF_CHECK_EQUAL(text_of(begin_call(hub, "near", "insert")), "denied not_sent");
}

CAF_TEST_FIXTURE_SCOPE_END()
