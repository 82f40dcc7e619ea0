// Nodes that die or freeze, as real processes.

#include <csignal>

#include "tests/cluster/test_cluster.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// The server outlasts the end of its input and SIGTERM, and so takes the longest time to stop.
struct replicated : test_cluster {
  replicated() {
    run_node("a");
    run_node("b");
    add("mobile", {"a", "b"}, {"--stubborn"});
    setup.settings.shutdown_grace = milliseconds{300};
    run_coordinator();
  }

  host& guest = open_client();
};

std::string other_than(const std::string& node) {
  return node == "a" ? "b" : "a";
}

}  // namespace

CAF_TEST_FIXTURE_SCOPE(failure_tests, replicated)

CAF_TEST(the calls on a killed node may have run and its server moves with its tools) {
  CAF_REQUIRE(comes_to(guest, "mobile", server_status::connected));
  const auto first = where_is(guest, "mobile");
  writer writes{*this, guest, "mobile"};
  CAF_CHECK(writes.makes_progress());
  const auto caught = hanging_write(*this, guest, "mobile", "caught");
  running(first).signal(SIGKILL);
  CAF_CHECK_EQUAL(text_of(caught), "connection_lost may_have_run");
  CHECK_CONTAINS(caught.get().error().message, "lost the connection to node \"" + first + '"');
  CAF_CHECK(!guest.main_scope().tools().empty());
  CAF_CHECK_EQUAL(where_is(guest, "mobile"), other_than(first));
  CAF_CHECK(writes.makes_progress());
  writes.check();
  CAF_CHECK(!wait_for_text(dir.path() / "written", "caught", 2, milliseconds{0}));
}

CAF_TEST(the keeper stops the server of a frozen node before it starts elsewhere) {
  CAF_REQUIRE(comes_to(guest, "mobile", server_status::connected));
  const auto first = where_is(guest, "mobile");
  const auto old_server = std::stoi(pid_of(guest, "mobile"));
  writer writes{*this, guest, "mobile"};
  CAF_CHECK(writes.makes_progress());
  const auto caught = hanging_write(*this, guest, "mobile", "caught");
  running(first).signal(SIGSTOP);
  // Five seconds in short waits, which a busy machine stretches along with everything else.
  for (int waits = 0; waits < 500 && !caught.wait_for(milliseconds{10}); ++waits) continue;
  CAF_CHECK(caught.ready());
  CAF_CHECK_EQUAL(text_of(caught), "connection_lost may_have_run");
  CAF_REQUIRE(comes_to(guest, "mobile", server_status::connected, other_than(first)));
  CAF_CHECK(wait_gone(old_server, milliseconds{0}));
  CAF_CHECK(writes.makes_progress());

  running(first).signal(SIGCONT);
  running(first).wait_for_error("lost the connection to the coordinator");
  while (!std::ranges::all_of(cluster{guest}.status().get()->nodes, &node_info::up))
    CAF_REQUIRE(writes.makes_progress());
  CAF_CHECK_EQUAL(where_is(guest, "mobile"), other_than(first));
  CAF_CHECK(descendants(running(first).pid()).empty());
  writes.check();
  CAF_CHECK_GREATER(writes.failures(), 0);
}

CAF_TEST_FIXTURE_SCOPE_END()

CAF_TEST(a node that wakes after its lease sends nothing to a server that is still alive) {
  test_cluster cluster;
  auto& node = cluster.run_node("a");
  cluster.add("mobile", {"a", "b"}, {"--stubborn", "--journal", cluster.dir.path() / "journal"});
  cluster.setup.settings.shutdown_grace = milliseconds{1'000};
  cluster.setup.settings.cluster.lease = milliseconds{1'500};
  auto& hub = cluster.open_coordinator();
  const auto old_server = std::stoi(pid_of(hub, "mobile"));
  node.signal(SIGSTOP);
  CAF_CHECK(!wait_gone(old_server, milliseconds{1'600}));
  const auto queued = begin_call(hub, "mobile", "echo", "{'text':'queued'}");
  CAF_CHECK(!queued.wait_for(milliseconds{50}));
  node.signal(SIGCONT);
  CAF_CHECK_EQUAL(text_of(queued), "queued");
  const auto journal = cluster.dir.read("journal");
  CAF_CHECK_GREATER(journal.find("queued"), journal.rfind("start "));
}
