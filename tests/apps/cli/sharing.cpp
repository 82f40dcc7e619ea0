// What commands say about a daemon, and how that daemon's log holds up.

#include "services/daemon/service/log.hpp"
#include "tests/apps/daemon/fixture.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(beside_a_daemon, daemon_sandbox)

CAF_TEST(list compares other copies with the one of its own project) {
  agent older{attach({"db", "--", faulty_program}, {}, "blog")};
  older.call("pid");
  agent newer{attach({"db", "--", faulty_program}, {}, "shop")};
  newer.call("pid");
  for (const auto& [own, other] : {std::pair{"shop", "blog"}, std::pair{"blog", "shop"}}) {
    const auto others = field(run("list --json --project " + std::string{own}).out,
                              {"servers", "0", "otherCopies"});
    CAF_CHECK_EQUAL(field(others, {"0", "projects", "0"}), file(other));
    CAF_CHECK_EQUAL(field(others, {"1"}), "");
  }
}

CAF_TEST(a daemon that a server starts says that it ends with it and its clients carry on) {
  const std::string warning = "will end with that";
  write("outer.json", R"({"mcpServers": {"outer": {"command": "/bin/sh", "args": ["-c",
    "$0/troupe daemon start >&2 && exec $0/faulty-server", ")" TROUPE_BIN_DIR R"("]}}})");
  process shell{troupe({"shell", "--config", "outer.json", "--json"})};
  shell.write("wait\nlogs outer\n");
  shell.read_line();
  CHECK_CONTAINS(shell.read_line().value_or(""), warning);
  agent client{attach({"db", "--", faulty_program})};
  const auto server = client.call("pid");
  const auto doomed = daemon_pid();
  shell.close_input();
  CAF_CHECK_EQUAL(shell.wait().status, 0);
  CAF_CHECK_NOT_EQUAL(client.call("pid"), server);
  CAF_CHECK_NOT_EQUAL(daemon_pid(), doomed);
  CAF_CHECK_EQUAL(count("home/daemon.log", warning), 1U);
}

CAF_TEST(the log goes on after a rotation that failed) {
  const auto log = troupe::daemon::open_log(file("state/daemon.log"), 200).value();
  const auto say = [&](const std::string& text) {
    log(std::vector<troupe::log_record>{{troupe::log_level::info, {}, text}});
  };
  say("first");
  std::filesystem::remove_all(file("state"));
  write("state", "a file in the folder's place");
  say(std::string(200, 'x'));
  say("fits");
  std::filesystem::remove(file("state"));
  CAF_CHECK(eventually([&] { return say("again"), count("state/daemon.log", "again") > 0; }));
}

CAF_TEST_FIXTURE_SCOPE_END()
