#include <csignal>
#include <fstream>

#include "protocol/json/writer.hpp"
#include "tests/apps/daemon/fixture.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

namespace {

struct restart_fixture : daemon_sandbox {
  restart_fixture() { configure({{"db", {"--extras"}}}); }

  /// Starts a write that is never answered, and waits until it has happened.
  std::string start_write(agent& client) const {
    auto id = client.start_call("write", R"({"text":"once","hang":true,"file":)" +
                                             troupe::protocol::json_string(file("written")) + '}');
    if (!wait_for_text(file("written"), "once")) throw std::runtime_error("nothing was written");
    return id;
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(restarts, restart_fixture)

CAF_TEST(a restart lets running calls end and keeps new ones for the next daemon) {
  configure({{"db", {"--extras"}}}, R"("gateway":{"drainTimeoutMs":0},)");
  agent busy{attach({"db"})};
  agent quiet{attach({"db"})};
  const auto old_server = quiet.call("pid");
  const auto old_daemon = daemon_pid();
  const auto running = busy.start_call(
      "ask",
      R"({"params":{"message":"Sure?","requestedSchema":{"type":"object","properties":{}}}})");
  const auto asked = busy.await("elicitation/create");

  process restart{troupe({"daemon", "restart"})};
  CAF_REQUIRE(wait_for_text(file("home/daemon.log"), " left"));
  const auto held = busy.start_call("pid");
  const auto id = asked.substr(asked.find("\"id\":"));
  busy.program.write(R"({"jsonrpc":"2.0","result":{"action":"decline"},)" +
                     id.substr(0, id.find_first_of(",}")) + "}\n");
  CHECK_CONTAINS(busy.answer_to(running), "decline");
  CAF_CHECK_EQUAL(restart.wait().status, 0);

  const auto new_server = field(busy.answer_to(held), {"result", "content", "0", "text"});
  CAF_CHECK_NOT_EQUAL(new_server, old_server);
  CAF_CHECK_EQUAL(quiet.call("pid"), new_server);
  CAF_CHECK(wait_gone(old_daemon));
  CAF_CHECK(wait_gone(std::stoi(old_server)));
  CAF_CHECK_EQUAL(count("home/daemon.log", "listens on"), 2U);
}

CAF_TEST(a call that outlasts the drain fails and is not repeated) {
  configure({{"db", {}}}, R"("gateway":{"drainTimeoutMs":50},)");
  agent client{attach({"db"})};
  const auto call = start_write(client);
  CAF_CHECK_EQUAL(run("daemon restart").status, 0);
  CHECK_CONTAINS(client.answer_to(call), "may_have_run");
  client.call("pid");
  CAF_CHECK_EQUAL(read("written"), "once\n");
}

CAF_TEST(SIGKILL of the daemon leaves no server and the relays recover) {
  configure({{"db", {"--stubborn", "--grandchild", file("family")}}}, R"("shutdownGraceMs":20,)");
  agent writer{attach({"db"})};
  agent other{attach()};
  other.call("db__pid");
  const auto call = start_write(writer);
  const auto pid = daemon_pid();
  const auto processes = descendants(pid);
  CAF_CHECK_GREATER_OR_EQUAL(processes.size(), 2U);
  kill(pid, SIGKILL);
  for (const auto each : processes) CAF_CHECK(wait_gone(each));
  CAF_CHECK_EQUAL(field(writer.answer_to(call), {"error", "data", "delivery"}), "may_have_run");
  other.await("notifications/tools/list_changed");
  CAF_CHECK_EQUAL(writer.call("pid"), agent{attach({"db"})}.call("pid"));
  CAF_CHECK_EQUAL(other.call("db__pid"), agent{attach()}.call("db__pid"));
  CAF_CHECK_EQUAL(read("written"), "once\n");
  CAF_CHECK_EQUAL(count("home/daemon.log", "listens on"), 2U);
}

CAF_TEST(after a stop only a request starts another daemon) {
  agent client{attach({"db"})};
  const auto server = client.call("pid");
  CAF_CHECK_EQUAL(run("daemon stop").status, 0);
  CAF_CHECK(wait_gone(std::stoi(server), std::chrono::milliseconds{0}));
  CAF_CHECK_EQUAL(run("daemon status").status, 1);
  CAF_CHECK_NOT_EQUAL(client.call("pid"), server);
}

CAF_TEST(a relay that the next daemon refuses answers with the reason and tries again) {
  agent client{attach({"db"})};
  client.call("pid");
  run("daemon stop");
  configure({});
  const auto refused = client.answer_to(client.start_call("pid"));
  CHECK_CONTAINS(field(refused, {"error", "message"}), "\"db\"");
  CAF_CHECK_EQUAL(field(refused, {"error", "data", "delivery"}), "not_sent");
  configure({{"db", {}}});
  CAF_CHECK_EQUAL(client.call("echo", R"({"text":"back"})"), "back");
}

CAF_TEST_FIXTURE_SCOPE_END()
