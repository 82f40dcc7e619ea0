// Trying a server that no file describes, or that is still being installed.

#include "tests/apps/daemon/fixture.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

namespace {

struct trying_fixture : sandbox {
  const std::string stdio = " --stdio " + std::string{faulty_program} + ' ';
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(trying_tests, trying_fixture)

CAF_TEST(a command on the line takes the place of the files) {
  write("home/mcp.json", "{ broken");
  CHECK_CONTAINS(run("tools" + stdio).out, "echo(");
  CAF_CHECK_EQUAL(run("call" + stdio + "echo text=hi").out, "hi\n");
  CAF_CHECK_EQUAL(run("shell" + stdio, "call server echo text=hi\n").out, "hi\n");
}

CAF_TEST(the command is split as in a shell and may be a file of the project) {
  write("start.sh", "exec " + std::string{faulty_program} + " --extras\n");
  CAF_CHECK_EQUAL(run(R"(call --stdio "A_TOKEN='a \$b' sh ./start.sh" env name=A_TOKEN)").out,
                  "a $b\n");
}

CAF_TEST(a wrong description is refused with its cause) {
  for (const auto& [line, cause] : std::map<std::string, std::string>{
           {"tools --stdio ''", "takes a command"},
           {R"(tools --stdio "a 'b")", "within a quote"},
           {"tools --url ftp://a", "--url"},
           {"tools --url http://127.0.0.1:1 --stdio a", "either"},
           {"tools --url http://127.0.0.1:1 --header a", "NAME: VALUE"},
           {"tools --header 'a: b'", "goes with --url"},
           {"call --stdio a", "TOOL is missing"}}) {
    const auto ran = run(line);
    CAF_CHECK_EQUAL(ran.status, 2);
    CHECK_CONTAINS(ran.err, cause);
  }
}

CAF_TEST(one tool is shown whole with an example that runs) {
  configure({{"db", {"--extras"}}});
  for (const std::string tool : {"echo", "typed"}) {
    const auto shown = run("tools db " + tool).out;
    CHECK_CONTAINS(shown, "INPUT SCHEMA");
    const auto example = lines_of(shown).back();
    CAF_REQUIRE(example.starts_with("  troupe call db " + tool));
    CAF_CHECK_EQUAL(run(example.substr(example.find("call"))).status, 0);
  }
  CAF_CHECK_EQUAL(field(run("tools db echo --json").out, {"tools", "0", "tool"}), "echo");
  CHECK_CONTAINS(run("tools db eho").err, "did you mean \"echo\"");
}

// No setting shortens these 30 s, because a start-up timeout that is set is final.
CAF_TEST(a first launch outlasts the start up timeout) {
  configure({{"slow", {"--gate", file("gate")}}});
  const auto patiently = [this](const word_list& words) {
    auto what = troupe(words);
    what.timeout = 2 * patience;
    return what;
  };
  process listing{patiently({"list"})};
  process calling{patiently({"call", "slow", "echo", "text=hi"})};
  for (auto* each : {&listing, &calling}) each->wait_for_error("may still be installing");
  write("gate", "");
  CHECK_CONTAINS(listing.wait().out, "connected");
  CAF_CHECK_EQUAL(calling.wait().out, "hi\n");
}

CAF_TEST_FIXTURE_SCOPE_END()
