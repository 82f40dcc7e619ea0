#include <csignal>

#include "protocol/json/writer.hpp"
#include "tests/apps/daemon/fixture.hpp"
#include "tests/apps/support/terminal.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(commands_with_daemon, daemon_sandbox)

CAF_TEST(state survives between calls while a daemon runs but never with a named file) {
  write("home/mcp.json", R"({"mcpServers":{"db":)" + entry("db") + R"(,"own":)" +
                             entry("own", R"("share":"session")") + "}}");
  CAF_CHECK_NOT_EQUAL(run("call db pid").out, run("call db pid").out);
  run("daemon start");
  for (const std::string server : {"db", "own"}) {
    const auto first = run("call " + server + " pid");
    CAF_CHECK_EQUAL(first.status, 0);
    CAF_CHECK_EQUAL(run("call " + server + " pid").out, first.out);
  }
  const auto shared = run("call db pid").out;
  CAF_CHECK_EQUAL(agent{attach()}.call("db__pid") + '\n', shared);
  CAF_CHECK_NOT_EQUAL(run("call db pid --config home/mcp.json").out, shared);
  run("call db add_tool name=extra");
  CHECK_CONTAINS(run("tools db").out, "extra");
  CAF_CHECK_EQUAL(run("call db fail").status, 5);
  CHECK_CONTAINS(run("prompts db").out, "greet");
}

CAF_TEST(list and logs and reconnect show and steer the copy of an agent) {
  agent client{
      attach({"hub", "--", faulty_program, "--stderr", "good morning"}, {{"ONLY_THE_AGENT", "1"}})};
  const auto server = client.call("pid");
  const auto listed = run("list --json").out;
  CAF_CHECK_EQUAL(field(listed, {"servers", "0", "name"}), "hub");
  CAF_CHECK_EQUAL(field(listed, {"servers", "0", "status"}), "connected");
  CHECK_CONTAINS(run("logs hub").out, "good morning");
  CHECK_CONTAINS(run("reconnect hub").out, "connected");
  CAF_CHECK_NOT_EQUAL(client.call("pid"), server);
  std::filesystem::create_directory(file("elsewhere"));
  CAF_CHECK_EQUAL(run("reconnect hub --project elsewhere").status, 2);
}

CAF_TEST(list says why the copy of an agent is not its own) {
  configure({{"db", {}}});
  agent client{attach({"db"}, {{"REGION", "north"}}, "project")};
  client.call("pid");
  CHECK_CONTAINS(run("list").out, "1 client; differs in the project and the variable REGION");
  CAF_CHECK_EQUAL(
      field(run("list --json").out, {"servers", "0", "otherCopies", "0", "differsIn", "0"}),
      "the project");
}

CAF_TEST(a command that is killed has its call cancelled and one that loses its daemon says so) {
  configure({{"db", {}}});
  run("daemon start");
  process killed{troupe({"call", "db", "hang"})};
  CAF_REQUIRE(wait_for_text(file("db"), "tools/call"));
  killed.signal(SIGKILL);
  CAF_CHECK(wait_for_text(file("db"), "notifications/cancelled"));

  process orphan{troupe({"call", "db", "hang", "--json"})};
  CAF_REQUIRE(wait_for_text(file("db"), "tools/call", 2));
  kill(daemon_pid(), SIGKILL);
  const auto ended = orphan.wait();
  CAF_CHECK_EQUAL(ended.status, 4);
  CAF_CHECK_EQUAL(field(ended.out, {"error", "delivery"}), "may_have_run");
  CHECK_CONTAINS(ended.out, "the daemon has stopped");
}

CAF_TEST(a shell follows the daemon through a restart and goes on alone after a stop) {
  configure({{"db", {}}});
  run("daemon start");
  process shell{troupe({"shell"})};
  const auto pid_in_shell = [&] {
    shell.write("call db pid\n");
    return shell.read_line().value_or("") + '\n';
  };
  const auto first = pid_in_shell();
  CAF_CHECK_EQUAL(run("call db pid").out, first);
  run("daemon restart");
  const auto second = pid_in_shell();
  CAF_CHECK_NOT_EQUAL(second, first);
  CAF_CHECK_EQUAL(run("call db pid").out, second);
  run("daemon stop");
  CAF_CHECK_NOT_EQUAL(pid_in_shell(), second);
  shell.close_input();
  CAF_CHECK_EQUAL(shell.wait().status, 0);
  CAF_CHECK_EQUAL(count("home/daemon.log", "busy client"), 0U);
}

CAF_TEST(a command gets the question of its call although an agent shares the server) {
  auto modern = entry("new");
  modern.insert(modern.find(R"("--extras")"), R"("--era","modern",)");
  write("home/mcp.json", R"({"mcpServers":{"old":)" + entry("old", R"("share":"project")") +
                             R"(,"new":)" + modern + "}}");
  agent client{attach({}, {{"NO_COLOR", "1"}})};
  for (const std::string server : {"old", "new"}) {
    client.call(server + "__pid");
    terminal call{plain(
        {"call", server, "ask",
         R"(params={"message":"Sure?","requestedSchema":{"type":"object","properties":{}}})"})};
    call.await("Do you agree?");
    call.type("no\r");
    call.await("decline");
    CAF_CHECK_EQUAL(call.finish(), 0);
    CAF_CHECK_EQUAL(count(server, "start "), 1U);
  }
}

CAF_TEST(a stopped shell holds up no agent) {
  write("home/mcp.json", R"({"mcpServers":{"db":)" + entry("db", R"("share":"project")") + "}}");
  run("daemon start");
  process shell{troupe({"shell"})};
  shell.write("call db pid\n");
  const auto server = shell.read_line().value_or("");
  shell.signal(SIGSTOP);
  agent client{attach({"db"})};
  // Several times the credit of the server's connection.
  for (int round = 0; round < 3; ++round)
    client.call("raw_reply",
                R"({"text":)" +
                    troupe::protocol::json_string(
                        R"({"jsonrpc":"2.0","method":"notifications/bulk","params":{"text":")" +
                        std::string(1'200'000, 'x') + "\"}}\n" +
                        R"({"jsonrpc":"2.0","id":$ID,"result":{"content":[]}})") +
                    '}');
  CAF_CHECK_EQUAL(client.call("pid"), server);
}

CAF_TEST_FIXTURE_SCOPE_END()
