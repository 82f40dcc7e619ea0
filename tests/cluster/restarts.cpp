// Members that go and come back, as real processes.

#include <csignal>

#include "tests/cluster/test_cluster.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

void kill_and_wait(process& member) {
  member.signal(SIGKILL);
  member.wait();
}

/// Waits until the host has joined a coordinator that runs `near`, and so is a new one.
void await_rejoining(host& guest) {
  CAF_REQUIRE_EQUAL(where_is(guest, "near"), "hub");
  guest.wait_ready().get().value();
}

}  // namespace

CAF_TEST_FIXTURE_SCOPE(restart_tests, test_cluster)

CAF_TEST(without the coordinator only a server with one candidate goes on) {
  run_node("a");
  run_node("b");
  add("fixed", {"a"});
  add("mobile", {"a", "b"}, {"--stubborn"});
  add("near", {});
  run_coordinator();
  auto& guest = open_client();
  guest.wait_ready().get().value();
  const auto fixed = pid_of(guest, "fixed");
  const auto leased = std::stoi(pid_of(guest, "mobile"));
  writer writes{*this, guest, "mobile"};
  const auto caught = hanging_write(*this, guest, "mobile", "caught");
  const auto local = hanging_write(*this, guest, "near", "local");

  kill_and_wait(running("hub"));
  CAF_CHECK_EQUAL(text_of(local), "connection_lost may_have_run");
  CAF_CHECK_EQUAL(text_of(begin_call(guest, "fixed", "add_tool", "{'name':'new'}")), "add_tool");
  CAF_CHECK_EQUAL(text_of(caught), "connection_lost may_have_run");
  CHECK_CONTAINS(caught.get().error().message, "the lease of its node ran out");
  CAF_CHECK(wait_gone(leased));
  CAF_CHECK_EQUAL(pid_of(guest, "fixed"), fixed);
  CAF_CHECK(guest.servers().get()->at(0).status == server_status::connected);
  CAF_CHECK(guest.reconnect("fixed").get().error().code == errc::unreachable);

  run_coordinator();
  await_rejoining(guest);
  CAF_CHECK_EQUAL(pid_of(guest, "fixed"), fixed);
  CAF_CHECK_EQUAL(text_of(begin_call(guest, "fixed", "new")), "new");
  CAF_CHECK(writes.makes_progress());
  writes.check();
}

CAF_TEST(state that was lost with a coordinator is reported under the next one) {
  run_node("a");
  add("far", {"a"}, {"--state"});
  add("near", {}, {"--state"});
  run_coordinator();
  auto& guest = open_client();
  guest.wait_ready().get().value();
  for (const auto* server : {"far", "near"})
    CAF_REQUIRE_EQUAL(text_of(begin_call(guest, server, "use", "{'name':'scratch'}")), "scratch");

  running("hub").signal(SIGTERM);
  running("hub").wait();
  run_coordinator();
  await_rejoining(guest);
  CAF_CHECK_EQUAL(text_of(begin_call(guest, "far", "insert")), "scratch");
  CAF_CHECK_EQUAL(text_of(begin_call(guest, "near", "insert")), "state_lost not_sent");
  CAF_CHECK_EQUAL(text_of(begin_call(guest, "near", "insert")), "production");
}

CAF_TEST(a coordinator that is back within the lease takes the servers over as they are) {
  run_node("a");
  run_node("b");
  add("mobile", {"a", "b"});
  add("near", {});
  setup.settings.cluster.lease = milliseconds{5'000};
  run_coordinator();
  auto& guest = open_client();
  guest.wait_ready().get().value();
  const auto before = pid_of(guest, "mobile");
  writer writes{*this, guest, "mobile"};
  const auto local = hanging_write(*this, guest, "near", "local");
  kill_and_wait(running("hub"));
  text_of(local);
  run_coordinator();
  await_rejoining(guest);
  CAF_CHECK_EQUAL(pid_of(guest, "mobile"), before);
  CAF_CHECK(writes.makes_progress());
  writes.check();
  CAF_CHECK_EQUAL(writes.failures(), 0);
}

CAF_TEST(calls need nothing of the coordinator and wait for the return of their only node) {
  run_node("a");
  add("fixed", {"a"});
  run_coordinator();
  auto& guest = open_client();
  guest.wait_ready().get().value();
  const auto before = pid_of(guest, "fixed");
  running("hub").signal(SIGSTOP);
  CAF_CHECK_EQUAL(pid_of(guest, "fixed"), before);
  running("hub").signal(SIGCONT);

  kill_and_wait(running("a"));
  CAF_REQUIRE(comes_to(guest, "fixed", server_status::reconnecting));
  const auto waiting = begin_call(guest, "fixed", "echo", "{'text':'back'}");
  run_node("a");
  CAF_CHECK_EQUAL(text_of(waiting), "back");
}

CAF_TEST(calls stop waiting for a node or a coordinator that stays away) {
  open_node("a");
  add("fixed", {"a"});
  add("near", {});
  setup.settings.reconnect.ladder = {milliseconds{50}};
  open_coordinator();
  config impatient;
  impatient.settings.cluster.peer_timeout = milliseconds{2'000};
  auto guest = join_cluster(impatient, {tls("guest"), addresses.at("hub")}).value();
  guest.wait_ready().get().value();
  close("a");
  CAF_REQUIRE(comes_to(guest, "fixed", server_status::failed));
  CAF_CHECK_EQUAL(where_is(guest, "fixed"), "unreachable not_sent");
  close("hub");
  CAF_CHECK(!guest.wait_ready().get());
  CAF_CHECK_EQUAL(where_is(guest, "near"), "unreachable not_sent");
}

CAF_TEST(a dead node is noticed without waiting for its silence) {
  run_node("a");
  add("fixed", {"a"});
  setup.settings.cluster.peer_timeout = std::chrono::hours{1};
  const auto caught = hanging_write(*this, open_coordinator(), "fixed", "caught");
  kill_and_wait(running("a"));
  CAF_CHECK_EQUAL(text_of(caught), "connection_lost may_have_run");
}

CAF_TEST_FIXTURE_SCOPE_END()
