#include "tests/apps/support/sandbox.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(scoping, sandbox)

CAF_TEST(a_tool_added_during_a_call_is_seen_by_its_caller_and_its_children) {
  for (const std::string era : {"legacy", "modern"}) {
    configure({{"s", {"--era", era}}});
    process shell{troupe({"shell", "--json"})};
    const auto enter = [&](const std::string& line) {
      shell.write(line + '\n');
      return shell.read_line().value();
    };
    const auto is_listed_in = [&](const std::string& scope) {
      CAF_CHECK_EQUAL(field(enter("scope use " + scope), {"error"}), "");
      return field(enter("tools --search zebra"), {"tools", "0", "tool"}) == "zebra";
    };
    for (const auto* line : {"wait", "scope open A", "scope open B", "scope use A"}) enter(line);
    enter("call s add_tool name=zebra");
    CAF_CHECK(is_listed_in("A"));
    enter("scope open child A");
    CAF_CHECK(is_listed_in("child"));
    CAF_CHECK(!is_listed_in("main"));
    CAF_CHECK(!is_listed_in("B"));
    CAF_CHECK_EQUAL(field(enter("call s zebra"), {"error", "code"}), "unknown_tool");
    CAF_CHECK(!is_listed_in("B"));
    enter("call s pid");
    CAF_CHECK(is_listed_in("B"));
    CAF_CHECK_EQUAL(field(enter("call s zebra"), {"content", "0", "text"}), "zebra");
  }
}

CAF_TEST(a_wrong_scope_command_changes_nothing) {
  const auto lines = lines_of(run("shell --json",
                                  "scope opn A\nscope open\nscope open A nobody\nscope use A\n"
                                  "scope close main\nscope list A\nscope list\n")
                                  .out);
  CAF_REQUIRE_EQUAL(lines.size(), 7U);
  for (std::size_t at = 0; at < 6; ++at)
    CAF_CHECK_EQUAL(field(lines[at], {"error", "code"}), "usage");
  CAF_CHECK_EQUAL(lines[6], R"({"scopes":[{"name":"main","current":true,"toolCount":0}]})");
}

CAF_TEST(events_are_reported_once_and_bounded) {
  configure({{"s", {}}});
  process shell{troupe({"shell", "--json"})};
  const auto events_until = [&](const std::string& line, const std::string& wanted) {
    shell.write(line + '\n');
    shell.read_line();
    std::string seen;
    for (const deadline limit{patience};
         seen.find(wanted) == std::string::npos && limit.left_ms() > 0;) {
      shell.write("events\n");
      const auto batch = shell.read_line().value();
      CAF_CHECK_EQUAL(field(batch, {"events", "1000"}), "");
      seen += batch;
    }
    CHECK_CONTAINS(seen, wanted);
    return seen;
  };
  events_until("wait", R"({"type":"status","server":"s","status":"connected"})");
  const auto later = events_until("call s add_tool name=x",
                                  R"({"type":"list_changed","server":"s","list":"tools"})");
  CAF_CHECK_EQUAL(later.find("connected"), std::string::npos);
  events_until("call s flood count=1", R"("params":{"level":"info","data":0})");
  for (int round = 0; round < 2; ++round) {
    shell.write("call s flood count=500\n");
    shell.read_line();
  }
  events_until("call s flood count=501", R"("data":500})");
}

CAF_TEST_FIXTURE_SCOPE_END()
