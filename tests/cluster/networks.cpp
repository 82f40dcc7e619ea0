// Node `a` behind a cable, in a network namespace of its own. Run through `own_network.sh`.

#include <cstdlib>

#include "tests/cluster/test_cluster.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct cabled_site : test_cluster {
  /// Ends with `far` in the namespace of `holder`, and `near` in this process's.
  void lay_cable() {
    if (std::getenv("TROUPE_TEST_OWN_NETWORK") == nullptr)
      CAF_FAIL("run this suite through own_network.sh");
    holder.emplace(command{{"unshare", "--net", "sh", "-c", "echo ready; exec cat"}});
    holder->read_line();
    const auto pid = std::to_string(holder->pid());
    beyond = {"nsenter", "--net", "--target", pid};
    shell({}, "ip link add name near type veth peer name far netns " + pid +
                  " && ip address add 192.0.2.1/24 dev near && ip link set near up");
    shell(beyond, "ip address add 192.0.2.2/24 dev far && ip link set far up");
    addresses["a"] = "192.0.2.2:7401";
    addresses["b"] = "192.0.2.1:7401";
    run_node("a", beyond);
  }

  static void shell(words before, const std::string& line) {
    before.insert(before.end(), {"sh", "-c", line});
    const auto done = run({before});
    if (done.status != 0) CAF_FAIL(line << ": " << done.err);
  }

  std::optional<process> holder;
  words beyond;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(network_tests, cabled_site)

CAF_TEST(a partition moves a server only after the cut off node has stopped it) {
  lay_cable();
  add("mobile", {"a", "b"}, {"--stubborn"});
  add("fixed", {"a"});
  setup.settings.shutdown_grace = settings{}.shutdown_grace;
  run_coordinator();
  auto& guest = open_client();
  CAF_REQUIRE(comes_to(guest, "mobile", server_status::connected, "a"));
  run_node("b");
  const auto fixed = pid_of(guest, "fixed");
  const auto old_server = std::stoi(pid_of(guest, "mobile"));
  writer writes{*this, guest, "mobile"};
  const auto caught = hanging_write(*this, guest, "mobile", "caught");

  // Nothing tells either side: packets just stop arriving.
  shell({},
        "ip address del 192.0.2.1/24 dev near && ip address add 192.0.2.1/32 dev lo && ip link set "
        "near down");
  CAF_CHECK_EQUAL(text_of(caught), "connection_lost may_have_run");
  CAF_REQUIRE(comes_to(guest, "mobile", server_status::connected, "b"));
  CAF_CHECK(wait_gone(old_server, milliseconds{0}));
  CAF_CHECK(writes.makes_progress());
  CAF_REQUIRE(comes_to(guest, "fixed", server_status::failed));
  CAF_CHECK_EQUAL(where_is(guest, "fixed"), "unreachable not_sent");

  shell({}, "ip address add 192.0.2.1/24 dev near && ip link set near up");
  CAF_REQUIRE(comes_to(guest, "fixed", server_status::connected, "a"));
  while (pid_of(guest, "fixed") == "unreachable not_sent") CAF_REQUIRE(writes.makes_progress());
  CAF_CHECK_EQUAL(pid_of(guest, "fixed"), fixed);
  CAF_CHECK_EQUAL(where_is(guest, "mobile"), "b");
  writes.check();
}

CAF_TEST(a result of 32 MiB crosses a throttled link beside heartbeats and leases and other calls) {
  lay_cable();
  shell(beyond, "tc qdisc add dev far root tbf rate 20mbit burst 32k latency 400ms");
  add("bulky", {"a"});
  add("nimble", {"a"});
  const auto leased = add("leased", {"a", "b"});
  setup.servers.pop_back();
  auto& hub = open_coordinator();
  hub.wait_ready().get().value();
  counter upsets;
  const auto listening = hub.on_status([&](const server_info& info) {
    if (info.error) upsets.add();
  });
  const auto began = std::chrono::steady_clock::now();
  const auto large = begin_call(hub, "bulky", "blob", "{'bytes':33554432}");
  int beside = 0;
  for (; !large.wait_for(milliseconds{200}); ++beside)
    CAF_REQUIRE_EQUAL(where_is(hub, "nimble"), "a");
  CAF_CHECK(large.get().value().raw.text().size() > 33'554'432);
  // The throttle has worked, and did not hold the small calls back until the end.
  CAF_CHECK(std::chrono::steady_clock::now() - began > std::chrono::seconds{13});
  CAF_CHECK_GREATER(beside, 20);

  // These fill the link for longer than a lease. They are smaller, because an unoptimised build
  // takes longer than a lease to read the large one.
  hub.connect(leased).get().value();
  const auto before = pid_of(hub, "leased");
  std::vector<pending<tool_result>> many;
  std::generate_n(std::back_inserter(many), 24,
                  [&] { return begin_call(hub, "leased", "blob", "{'bytes':524288}"); });
  CAF_CHECK(std::ranges::all_of(many, [](const auto& call) { return call.get().has_value(); }));
  CAF_CHECK_EQUAL(pid_of(hub, "leased"), before);
  CAF_CHECK_EQUAL(upsets.count(), 0);
}

CAF_TEST_FIXTURE_SCOPE_END()
