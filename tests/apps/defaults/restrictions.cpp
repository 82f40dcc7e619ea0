#include "tests/apps/defaults/clone.hpp"

using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(restrictions, in_a_clone)

CAF_TEST(tool filters take patterns and report one that matches nothing) {
  define(server("s", R"("disabledTools": ["ec*", "delete_*"])") + ',' +
         server("t", R"("enabledTools": ["p?d"])"));
  CAF_CHECK_EQUAL(field(ask({"call", "s", "echo", "text=x", "--json"}).out, {"error", "code"}),
                  "unknown_tool");
  const auto allowed = ask({"call", "s", "pid"});
  CAF_CHECK_EQUAL(allowed.status, 0);
  CHECK_CONTAINS(allowed.err, R"(disabledTools has "delete_*", which matches no tool)");
  CAF_CHECK_EQUAL(allowed.err.find("ec*"), std::string::npos);
  CAF_CHECK_EQUAL(ask({"call", "t", "pid"}).status, 0);
  CAF_CHECK_NOT_EQUAL(ask({"call", "t", "echo", "text=x"}).status, 0);
}

CAF_TEST(a near miss of a restricting field fails the entry) {
  define(server("s", R"("disabledtools": ["pid"])"));
  const auto refused = ask({"call", "s", "pid"});
  CAF_CHECK_EQUAL(refused.status, 2);
  CHECK_CONTAINS(refused.err, R"(did you mean "disabledTools")");
  CAF_CHECK(!has_run("s"));
}

CAF_TEST(a sandboxed server does not run without its sandbox) {
  write(".config/Code/User/mcp.json",
        R"({"servers": {)" + server("s", R"("sandboxEnabled": true)") + "}}");
  // The program starts, but can neither note that nor run the server.
  const auto refused = ask({"call", "s", "pid", "--import", "vscode"});
  CHECK_CONTAINS(refused.err, "it runs in a sandbox");
  CHECK_CONTAINS(refused.err, "Permission denied");
  CAF_CHECK(!has_run("s"));
}

CAF_TEST(the claude code settings of a project restrict the servers of that project) {
  define(server("s"), "clone/.mcp.json");
  ask({"trust", "--yes"});
  const word_list call{"call", "s", "pid", "--import", "claude-code", "--json"};
  for (const auto* name : {"clone/.claude/settings.json", "clone/.claude/settings.local.json"}) {
    write(name, R"({"permissions": {"deny": ["mcp__s__pid"]}})");
    CAF_CHECK_EQUAL(field(ask(call).out, {"error", "code"}), "unknown_tool");
    has_run("s");
    for (const auto* text : {R"({"disabledMcpjsonServers": ["s"]})",
                             R"({"deniedMcpServers": [{"serverName": "s"}]})", "{"}) {
      write(name, text);
      CAF_CHECK_NOT_EQUAL(ask(call).status, 0);
      CAF_CHECK(!has_run("s"));
    }
    write(name, "{}");
    CAF_CHECK_EQUAL(ask(call).status, 0);
  }
}

CAF_TEST(a name that two hosts disagree on fails until the user picks one) {
  define(server("s", "", "cursors"), ".cursor/mcp.json");
  define(server("s", "", "geminis"), ".gemini/settings.json");
  const auto refused = ask({"call", "s", "pid", "--import", "all"});
  CAF_CHECK_EQUAL(refused.status, 2);
  for (const auto* part : {".cursor/mcp.json", ".gemini/settings.json", R"({"from": "cursor"})"})
    CHECK_CONTAINS(refused.err, part);
  CAF_CHECK(!has_run("geminis"));

  CAF_CHECK_EQUAL(ask({"call", "s", "pid", "--import", "gemini,cursor"}).status, 0);
  CAF_CHECK(has_run("cursors"));
  define(R"("s": {"from": "cursor"})");
  CAF_CHECK_EQUAL(ask({"call", "s", "pid", "--import", "all"}).status, 0);
  CAF_CHECK(has_run("cursors"));
  define(R"("s": {"from": "zed"})");
  CHECK_CONTAINS(ask({"call", "s", "pid", "--import", "all"}).err, "Zed, which has no such server");
  CAF_CHECK(!has_run("geminis"));
}

CAF_TEST(adopt leaves alone what claude code allows or denies by its command line) {
  const auto command_of = [&](const std::string& name) {
    return R"({"serverCommand": [")" + file("bin/server") + R"(", ")" + name + "\"]}";
  };
  const auto plan = [&](const std::string& settings_file, const std::string& settings) {
    define(server("a") + ',' + server("b"), ".claude.json");
    write(settings_file, settings);
    auto printed = ask({"adopt", "claude-code", "--yes"}).out;
    std::filesystem::remove(file(settings_file));
    return printed;
  };
  const auto denied = R"({"deniedMcpServers": [)" + command_of("a") + "]}";
  for (const auto* place : {".claude/settings.json", "clone/.claude/settings.local.json"}) {
    CHECK_CONTAINS(plan(place, denied), "a: left alone: Claude Code denies it by its command line");
    CAF_CHECK_EQUAL(count(".claude.json", "attach"), 1U);
  }
  CHECK_CONTAINS(
      plan(".claude/settings.json", R"({"allowedMcpServers": [)" + command_of("a") + "]}"),
      "a: left alone: Claude Code allows it by its command line");
  plan(".claude/settings.json", R"({"allowedMcpServers": [{"serverName": "a"}]})");
  CAF_CHECK_EQUAL(count(".claude.json", "attach"), 2U);
  CHECK_CONTAINS(plan(".claude/settings.json", "{"), "cannot be read");
  CAF_CHECK_EQUAL(count(".claude.json", "attach"), 0U);
}

CAF_TEST(a file that is empty while it is rewritten stops no server) {
  write("secrets.env", "A=1\n");
  const auto members = server("s", R"("envFile": ")" + file("secrets.env") + '"');
  define(members);
  agent client{in_clone({"attach"})};
  const auto before = client.call("s__pid");

  write("home/mcp.json", "");
  CAF_REQUIRE(eventually([&] { return count("home/daemon.log", "keeping the old") > 0; }));
  CHECK_CONTAINS(log(), "the file is empty");
  CAF_CHECK_EQUAL(client.call("s__pid"), before);

  write("secrets.env", "");
  define(members + ',' + server("t"));
  CAF_REQUIRE(eventually([&] {
    return client.answer_to(client.send("tools/list")).find("t__pid") != std::string::npos;
  }));
  CAF_CHECK_EQUAL(client.call("s__pid"), before);
}

CAF_TEST_FIXTURE_SCOPE_END()
