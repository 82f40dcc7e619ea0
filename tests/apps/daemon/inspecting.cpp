// `calls`, `ps`, `call --copy` and `logs --follow`.

#include <csignal>

#include "tests/apps/daemon/fixture.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

namespace {

constexpr auto hub_secret = "hunter2-of-the-hub";

struct inspected_daemon : daemon_sandbox {
  inspected_daemon() {
    write("home/mcp.json",
          R"({"mcpServers": {"db": {"command": ")" + std::string{faulty_program} +
              R"(", "args": ["--state", "--journal", ")" + file("db") + R"("]}, "hub": )" +
              entry("hub", R"("env": {"HUB_TOKEN": ")" + std::string{hub_secret} + R"("})") + "}}");
  }

  std::string copy_field(const std::string& index, const std::string& name) const {
    return field(run("ps --json").out, {"copies", index, name});
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(inspecting_tests, inspected_daemon)

CAF_TEST(without a daemon each command says so and starts none) {
  for (const auto* line :
       {"calls", "calls --follow", "ps --stop 1", "call hub echo --copy 1", "logs hub --follow"}) {
    const auto ran = run(line);
    CAF_CHECK_EQUAL(ran.status, 4);
    CHECK_CONTAINS(ran.err, "troupe daemon start");
  }
  CAF_CHECK_EQUAL(run("ps --json").out, "{\"copies\":[]}\n");
}

CAF_TEST(calls shows who sent what and masks secrets) {
  agent client{attach({"hub"})};
  client.call("echo", R"({"text":"is )" + std::string{hub_secret} +
                          R"(","password":"open sesame","n":1.50})");
  run("call hub rpc_error");
  client.start_call("hang");
  CAF_REQUIRE(wait_for_text(file("hub"), "\"hang\""));

  const auto listed = run("calls --json").out;
  CAF_CHECK_EQUAL(field(listed, {"calls", "0", "arguments"}),
                  R"({"text":"is ***","password":"***","n":1.50})");
  CAF_CHECK_EQUAL(field(listed, {"calls", "0", "result", "content", "0", "text"}), "is ***");
  CAF_CHECK_EQUAL(field(listed, {"calls", "0", "project"}), path());
  CAF_CHECK_EQUAL(field(listed, {"calls", "1", "host"}), "troupe");
  CAF_CHECK_EQUAL(field(listed, {"calls", "1", "outcome"}), "server_error");
  CAF_CHECK_EQUAL(field(listed, {"calls", "2", "outcome"}), "running");
  const auto id = field(listed, {"calls", "0", "id"});
  for (const auto& text : {run("calls").out, run("calls --show " + id).out}) {
    CHECK_CONTAINS(text, "hub echo");
    CAF_CHECK_EQUAL(text.find("hunter2"), std::string::npos);
  }
  CAF_CHECK_EQUAL(run("calls db --json").out, "{\"calls\":[]}\n");
  CAF_CHECK_EQUAL(log().find("sesame"), std::string::npos);
}

CAF_TEST(a call is sent again as it was and only to its own copy) {
  agent client{attach({"hub"})};
  client.call("echo", R"({"text":"hi","password":"open sesame"})");
  CHECK_CONTAINS(run("calls --resend 1").err, "--yes");
  CAF_CHECK_EQUAL(run("calls --resend 1 --yes").out, "hi\n");
  CAF_CHECK_EQUAL(count("hub", "open sesame"), 2U);
  CAF_CHECK_EQUAL(run("ps --stop " + copy_field("0", "copy")).status, 0);
  CHECK_CONTAINS(run("calls --resend 1 --yes").err, "has stopped");
  CAF_CHECK_EQUAL(count("hub", "open sesame"), 2U);
  CHECK_CONTAINS(run("calls --show 99").err, "has no call 99");
  CHECK_CONTAINS(run("calls --show x").err, "takes a whole number");
}

CAF_TEST(the record is bounded by count and by size) {
  agent client{attach({"hub"})};
  for (int round = 0; round < 510; ++round) client.call("echo", R"({"text":"a"})");
  CAF_CHECK_EQUAL(field(run("calls --last 999 --json").out, {"calls", "0", "id"}), "11");
  const auto text_of = [](std::size_t size) {
    return R"({"text":")" + std::string(size, 'x') + "\"}";
  };
  client.call("echo", text_of(std::size_t{2} << 20));
  CHECK_CONTAINS(run("calls --show 511").out, "not kept (2 MiB)");
  CHECK_CONTAINS(run("calls --resend 511 --yes").err, "were not kept");
  for (int round = 0; round < 5; ++round) client.call("echo", text_of(1'000'000));
  CAF_CHECK_EQUAL(field(run("calls --last 999 --json").out, {"calls", "0", "id"}), "513");
}

CAF_TEST(follow shows each call and each line once) {
  agent client{attach({"hub"})};
  client.call("echo", R"({"text":"first"})");
  process calls{troupe({"calls", "--follow", "--json"})};
  CHECK_CONTAINS(calls.read_line().value(), "first");
  client.call("echo", R"({"text":"second"})");
  CHECK_CONTAINS(calls.read_line().value(), "second");
  calls.signal(SIGINT);
  CAF_CHECK_EQUAL(calls.wait().out, "");

  agent noisy{attach({"noisy", "--", faulty_program, "--stderr", "started"})};
  noisy.shake_hands();
  process logs{troupe({"logs", "noisy", "--follow"})};
  CAF_CHECK_EQUAL(logs.read_line().value(), "started");
  run("reconnect noisy");
  CAF_CHECK_EQUAL(logs.read_line().value(), "started");
  logs.signal(SIGINT);
  const auto ended = logs.wait();
  CAF_CHECK_EQUAL(ended.out, "");
  CAF_CHECK_EQUAL(ended.status, 0);
}

CAF_TEST(ps shows each copy and one can be called or stopped) {
  agent one{attach({"db"})};
  agent other{attach({"db"})};
  one.call("use", R"({"name":"staging"})");
  other.call("use", R"({"name":"production"})");
  const auto pid = other.call("pid");
  CAF_CHECK_EQUAL(copy_field("1", "pid"), pid);
  CAF_CHECK_EQUAL(copy_field("1", "callCount"), "2");
  CAF_CHECK_EQUAL(copy_field("1", "owner"), "relay");
  CAF_CHECK(std::stoul(copy_field("1", "memoryBytes")) > 100'000);
  CHECK_CONTAINS(copy_field("1", "users"), "\"pid\":" + std::to_string(other.program.pid()));
  CHECK_CONTAINS(run("ps").out, "the client that has written to it");

  const auto copy = copy_field("1", "copy");
  CAF_CHECK_EQUAL(run("call db current --copy " + copy).out, "production\n");
  CHECK_CONTAINS(run("call hub echo --copy " + copy).err, "has no copy " + copy + " of \"hub\"");
  CAF_CHECK_EQUAL(run("call db hang --timeout 50 --copy " + copy).status, 4);
  CAF_CHECK(wait_for_text(file("db"), "notifications/cancelled"));

  CAF_CHECK_EQUAL(run("ps --stop " + copy).status, 0);
  CHECK_CONTAINS(other.answer_to(other.start_call("use", R"({"name":"x"})")), "state_lost");
  CAF_CHECK(other.call("pid") != pid);
  CAF_CHECK_EQUAL(one.call("current"), "staging");
}

CAF_TEST_FIXTURE_SCOPE_END()
