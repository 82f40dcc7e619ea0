#include <csignal>

#include "tests/apps/daemon/fixture.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(shares, daemon_sandbox)

CAF_TEST(two projects get their own db and one global server and a reload disturbs nothing else) {
  write("home/mcp.json", R"({"mcpServers":{"docs":)" + entry("docs", R"("share":"global")") + "}}");
  const auto define_db = [&](const std::string& project, const std::string& journal) {
    write(project + "/.troupe/mcp.json", R"({"mcpServers":{"db":)" + entry(journal) + "}}");
    CAF_REQUIRE_EQUAL(run("trust --yes --project " + project).status, 0);
  };
  define_db("a", "db-a");
  define_db("b", "db-b");
  agent a{attach({}, {{"ONLY_IN_A", "1"}}, "a")};
  agent b{attach({}, {}, "b")};
  const auto docs = a.call("docs__pid");
  const auto db_a = a.call("db__pid");
  const auto db_b = b.call("db__pid");
  CAF_CHECK_EQUAL(b.call("docs__pid"), docs);
  CHECK_CONTAINS(read("db-a"), "start " + db_a);
  CHECK_CONTAINS(read("db-b"), "start " + db_b);
  CAF_CHECK_EQUAL(b.call("db__cwd"), file("b"));

  define_db("a", "db-a2");
  CAF_CHECK(wait_gone(std::stoi(db_a)));
  const auto replacement = a.call("db__pid");
  CHECK_CONTAINS(read("db-a2"), "start " + replacement);
  CAF_CHECK_EQUAL(b.call("db__pid"), db_b);
  CAF_CHECK_EQUAL(a.call("docs__pid"), docs);
  CAF_CHECK_EQUAL(count("docs", "start "), 1U);
}

CAF_TEST(relays that differ in a token get separate copies and those in other terminals do not ) {
  const word_list wrapped{"hub", "--", faulty_program};
  agent work{attach(wrapped, {{"HUB_TOKEN", "work-secret"}, {"TMUX_PANE", "%1"}})};
  work.shake_hands();
  agent play{attach(wrapped, {{"HUB_TOKEN", "play-secret"}, {"TMUX_PANE", "%1"}})};
  agent other_pane{attach(wrapped, {{"HUB_TOKEN", "work-secret"}, {"TMUX_PANE", "%2"}})};
  CAF_CHECK_EQUAL(work.call("env", R"({"name":"HUB_TOKEN"})"), "work-secret");
  CAF_CHECK_EQUAL(play.call("env", R"({"name":"HUB_TOKEN"})"), "play-secret");
  CAF_CHECK_EQUAL(other_pane.call("pid"), work.call("pid"));

  const auto listed = run("list").out;
  CHECK_CONTAINS(listed, "differs in the variable HUB_TOKEN\n");
  CAF_CHECK_EQUAL((listed + status() + log()).find("-secret"), std::string::npos);
}

CAF_TEST(a server gets the environment of its client and not that of the daemon) {
  configure({{"db", {}}});
  agent starter{attach({"db"}, {{"STARTER", "1"}})};
  starter.shake_hands();
  agent second{attach({"db"}, {{"BYTES", "a=b \xff\n"}}, "project")};
  CHECK_CONTAINS(second.answer_to(second.start_call("env", R"({"name":"STARTER"})")), "not set");
  CAF_CHECK_EQUAL(second.call("cwd"), file("project"));
}

CAF_TEST(a session server is each clients own and ends with it) {
  write("home/mcp.json", R"({"mcpServers":{"own":)" + entry("own", R"("share":"session")") + "}}");
  agent first{attach({"own"})};
  agent second{attach({"own"})};
  const auto firsts = first.call("pid");
  const auto seconds = second.call("pid");
  CAF_CHECK_NOT_EQUAL(firsts, seconds);
  first.program.signal(SIGKILL);
  CAF_CHECK(wait_gone(std::stoi(firsts)));
  CAF_CHECK_EQUAL(second.call("pid"), seconds);
}

CAF_TEST(a server stops some time after its last client leaves) {
  configure({{"db", {}}}, R"("lingerMs":50,)");
  const auto server = agent{attach({"db"})}.call("pid");
  CAF_CHECK(wait_gone(std::stoi(server)));
  CAF_CHECK_EQUAL(field(status(), {"servers"}), "[]");
}

CAF_TEST(clients with other roots get another copy) {
  configure({{"db", {}}});
  agent first{attach({"db"}), R"([{"uri":"file:///a"}])"};
  const auto server = first.call("pid");
  agent same{attach({"db"}), R"([{"name":"A","uri":"file:///a"}])"};
  agent other{attach({"db"}), R"([{"uri":"file:///b"}])"};
  CAF_CHECK_EQUAL(same.call("pid"), server);
  const auto others = other.call("pid");
  CAF_CHECK_NOT_EQUAL(others, server);
  CAF_CHECK_EQUAL(count("db", "start "), 2U);
  CHECK_CONTAINS(status(), R"("differsIn":["the roots"])");

  same.roots = other.roots;
  same.program.write(R"({"jsonrpc":"2.0","method":"notifications/roots/list_changed"})"
                     "\n");
  CAF_CHECK_EQUAL(same.call("pid"), others);
}

CAF_TEST(a question of a shared server reaches only the client that caused it) {
  configure({{"db", {"--extras"}}});
  agent bystander{attach({"db"})};
  bystander.call("pid");
  agent asker{attach({"db"})};
  const auto call = asker.start_call(
      "ask",
      R"({"params":{"message":"Sure?","requestedSchema":{"type":"object","properties":{}}}})");
  const auto asked = asker.await("elicitation/create");
  const auto id = asked.substr(asked.find("\"id\":"));
  asker.program.write(R"({"jsonrpc":"2.0","result":{"action":"decline"},)" +
                      id.substr(0, id.find_first_of(",}")) + "}\n");
  CHECK_CONTAINS(asker.answer_to(call), "decline");
}

CAF_TEST(the configuration is read again when it changes and on SIGHUP) {
  configure({{"db", {}}});
  write(".troupe/mcp.json", R"({"mcpServers":{"late":)" + entry("late") + "}}");
  agent client{attach()};
  const auto server = client.call("db__pid");
  configure({{"db", {}}, {"added", {}}});
  CAF_REQUIRE(wait_for_text(file("added"), "tools/list"));
  CAF_CHECK_EQUAL(client.call("added__echo", R"({"text":"hi"})"), "hi");

  // Trust is in the store, which is not watched. From another home, the daemon is not told of it.
  std::filesystem::create_directory(file("elsewhere"));
  std::filesystem::create_symlink(file("home/store.db"), file("elsewhere/store.db"));
  auto trust = troupe({"trust", "--yes"});
  trust.env["TROUPE_HOME"] = file("elsewhere");
  CAF_REQUIRE_EQUAL(troupe::test::run(trust).status, 0);
  kill(daemon_pid(), SIGHUP);
  CAF_CHECK(wait_for_text(file("home/daemon.log"), "reloading"));
  CAF_CHECK(wait_for_text(file("late"), "tools/list"));
  CAF_CHECK_EQUAL(client.call("db__pid"), server);
}

CAF_TEST(a failed server gets trials behind the daemon and behind serve) {
  for (const word_list& door : {word_list{"attach"}, word_list{"serve", "--stdio"}}) {
    configure({{door[0], {"--exit", "1"}}},
              R"("reconnect":{"trialIntervalMs":10,"trialGapMs":0},)");
    agent client{troupe(door)};
    client.shake_hands();
    CAF_CHECK(wait_for_text(file(door[0]), "start ", 8));
  }
}

CAF_TEST(each call leaves a line in the log without its arguments) {
  configure({{"db", {}}});
  agent client{attach()};
  client.call("db__echo", R"({"text":"private words"})");
  CAF_CHECK(wait_for_text(file("home/daemon.log"),
                          R"("server":"db","method":"tools/call","tool":"echo","outcome":"ok")"));
  CAF_CHECK_EQUAL(count("home/daemon.log", "private words"), 0U);
}

CAF_TEST(a large result passes and the relay gives its memory back) {
  configure({{"db", {}}});
  agent client{attach({"db"})};
  CAF_CHECK_EQUAL(client.call("blob", R"({"bytes":8388608})").size(), 8388608U);
  client.call("pid");
#ifndef TROUPE_SANITIZED
  const auto relay = client.program.pid();
  CAF_CHECK_LESS(process_figure(relay, "RssAnon"), 1024);
  const auto private_kib = process_figure(relay, "Private_Clean", "smaps_rollup") +
                           process_figure(relay, "Private_Dirty", "smaps_rollup");
  CAF_MESSAGE("the relay's private memory in KiB: " << private_kib);
  CAF_CHECK_LESS(private_kib, 2048);
#endif
}

CAF_TEST(a client that comes after a change to the envFile gets the new token) {
  write("home/mcp.json", R"({"mcpServers":{"db":)" + entry("db", R"("envFile":".env")") + "}}");
  const std::string token = R"({"name":"TOKEN"})";
  write(".env", "TOKEN=old\n");
  agent early{attach({"db"})};
  CAF_CHECK_EQUAL(early.call("env", token), "old");
  write(".env", "TOKEN=new\n");
  agent late{attach({"db"})};
  CAF_CHECK_EQUAL(late.call("env", token), "new");
  CHECK_CONTAINS(status(), R"("differsIn":["its envFile"])");
  CAF_CHECK_EQUAL(run("reload").status, 0);
  CAF_CHECK_EQUAL(early.call("pid"), late.call("pid"));
}

CAF_TEST(what a command printed is forgotten when its server ends) {
  write("home/mcp.json", R"({"lingerMs":1,"mcpServers":{"db":)" +
                             entry("db", R"("env":{"TOKEN":"!cat token"})") + "}}");
  for (const std::string account : {"old", "new"}) {
    write("home/token", account);
    CAF_CHECK_EQUAL(agent{attach({"db"})}.call("env", R"({"name":"TOKEN"})"), account);
    CAF_REQUIRE(eventually([&] { return field(status(), {"servers"}) == "[]"; }));
  }
}

CAF_TEST(a reload makes the daemon forget what a command printed although no relay is attached) {
  const std::string token = R"("env":{"TOKEN":"!cat token"})";
  write("home/mcp.json",
        R"({"mcpServers":{"a":)" + entry("a", token) + R"(,"b":)" + entry("b", token) + "}}");
  run("daemon start");
  write("home/token", "old");
  CAF_CHECK_EQUAL(run("call a env name=TOKEN").out, "old\n");
  write("home/token", "new");
  run("reload");
  CAF_CHECK_EQUAL(run("call b env name=TOKEN").out, "new\n");
}

CAF_TEST(a copy with another token does not get the cached tools of the first) {
  write("home/mcp.json",
        R"({"mcpServers":{"db":)" + entry("db", R"("lazy":true,"env":{"TOKEN":"TOKEN"})") + "}}");
  const auto tools_for = [&](const std::string& token) {
    agent client{attach({"db"}, {{"TOKEN", token}})};
    return client.answer_to(client.send("tools/list"));
  };
  CHECK_CONTAINS(tools_for("first"), "echo");
  run("daemon stop");
  CHECK_CONTAINS(tools_for("first"), "echo");
  CAF_CHECK_EQUAL(count("db", "start "), 1U);
  CHECK_CONTAINS(tools_for("second"), "echo");
  CAF_CHECK(wait_for_text(file("db"), "start ", 2));
}

CAF_TEST(a relay for one server keeps no other alive also after a reload) {
  configure({{"a", {}}, {"b", {}}}, R"("lingerMs":50,)");
  agent stays{attach({"a"})};
  const auto kept = stays.call("pid");
  for (int round = 0; round < 2; ++round) {
    const auto left = agent{attach({"b"})}.call("pid");
    CAF_CHECK(wait_gone(std::stoi(left)));
    CAF_CHECK_EQUAL(run("reload").status, 0);
  }
  CAF_CHECK_EQUAL(stays.call("pid"), kept);
}

CAF_TEST(two names for an equal entry stay two servers) {
  write("home/mcp.json", R"({"mcpServers":{"a":)" + entry("j") + R"(,"b":)" + entry("j") + "}}");
  agent all{attach()};
  CAF_CHECK_NOT_EQUAL(all.call("a__pid"), all.call("b__pid"));
  CAF_CHECK_EQUAL(agent{attach()}.call("b__pid"), all.call("b__pid"));
  CAF_CHECK_NOT_EQUAL(agent{attach({"a"})}.call("pid"), agent{attach({"b"})}.call("pid"));
}

CAF_TEST_FIXTURE_SCOPE_END()
