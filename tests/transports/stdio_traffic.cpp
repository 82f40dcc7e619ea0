#include <string>
#include <thread>

#include "tests/support/test.hpp"
#include "tests/transports/stdio_fixture.hpp"
#include "transports/process/find_keeper.hpp"

using namespace troupe;
using test::call;
using kind = protocol::frame::kind;

namespace {

constexpr std::size_t mib = std::size_t{1} << 20;

std::string text_argument(const std::string& text) {
  return R"({"text":")" + text + R"("})";
}

}  // namespace

CAF_TEST_FIXTURE_SCOPE(stdio_traffic_tests, test::stdio_fixture)

CAF_TEST(untidy output loses no reply) {
  auto server = faulty_server({"--banner", "Welcome", "--bare-banner", "Ready...", "--crlf",
                               "--blank-lines", "--byte-by-byte", "--batch"});
  server->send(call(2, "echo", text_argument("hello")), 2);
  CHECK_CONTAINS(server.next().text.text(), "notifications/message");
  CHECK_CONTAINS(server.next().text.text(), "hello");
}

CAF_TEST(a message far larger than a pipe goes there and back) {
  auto server = open("cat");
  const auto message = call(1, "echo", text_argument(std::string(5 * mib, 'x')));
  server->send(message, 1);
  CAF_CHECK(server.next().text.text() == message);
}

CAF_TEST(a send on the reactor does not overtake one from another thread) {
  auto server = open("cat");
  test::run_on(io, [&] {
    server->send("first", 0);
    std::thread{[&] { server->send("second", 0); }}.join();
    server->send("third", 0);
  });
  for (const char* line : {"first", "second", "third"}) CAF_CHECK_EQUAL(server.next_line(), line);
}

CAF_TEST(a withdrawn request never arrives) {
  auto server = open("cat");
  test::run_on(io, [&] {
    server->send("withdrawn", 1);
    server->send("kept", 2);
    server->withdraw(1);
  });
  CAF_CHECK_EQUAL(server.next_line(), "kept");
}

CAF_TEST(a flood on stderr blocks nothing and leaves its last 64 KiB) {
  auto endless = shell("yes >&2");
  auto server = shell("yes | head -c 3000000 >&2; printf last >&2");
  server.end();
  const auto tail = server->diagnostics();
  CAF_CHECK_EQUAL(tail.size(), 65536U);
  CAF_CHECK(tail.ends_with("y\nlast"));
}

CAF_TEST(a server that stops reading blocks nobody else) {
  auto deaf = faulty_server();
  deaf->send(call(2, "stop_reading", "{}"), 2);
  deaf.next();
  deaf->send(std::string(4 * mib, 'x'), 3);
  auto other = open("cat");
  other->send("still here", 0);
  CAF_CHECK_EQUAL(other.next_line(), "still here");
  CAF_CHECK(!deaf.has_ended());
}

CAF_TEST(a queue past its limit plus one message ends the connection) {
  rules.limits.queued_bytes = 2 * mib;
  rules.limits.message_bytes = mib;
  auto deaf = open("sleep", {"600"});
  for (const int id : {1, 2, 3}) deaf->send(std::string(mib - 1, 'x'), id);
  for (int turn = 0; turn < 2; ++turn) test::run_on(io, [] {});
  CAF_CHECK(!deaf.has_ended());
  deaf->send(std::string(mib - 1, 'x'), 4);
  const auto end = deaf.end();
  CHECK_CONTAINS(end.cause, "limit of 2 MiB queued");
  CAF_CHECK_EQUAL(end.unsent, (std::vector<protocol::request_id>{1, 2, 3, 4}));
}

CAF_TEST(reading pauses without credit and resumes with nothing lost) {
  constexpr int count = 50'000;
  auto fast = shell(R"(seq -f '{"jsonrpc":"2.0","method":"m","params":[%.0f]}' 50000; cat)");
  fast.outstanding_over(mib);
  test::run_on(io, [] {});
  const auto paused_at = fast.frames_waiting();
  // Each round trip gives the reactor a chance to read on.
  auto other = open("cat");
  for (int round = 0; round < 200; ++round) {
    other->send("tick", 0);
    other.next();
  }
  CAF_CHECK_EQUAL(fast.frames_waiting(), paused_at);
  CAF_CHECK_LESS(fast.outstanding_over(mib), 2 * mib);
  int in_order = 0;
  while (in_order < count &&
         fast.next_line().ends_with('[' + std::to_string(in_order + 1) + "]}")) {
    ++in_order;
  }
  CAF_CHECK_EQUAL(in_order, count);
}

CAF_TEST(a flood of small messages is read a few at a time so that others get their turn) {
  constexpr std::size_t count = 20'000;
  auto fast = shell(R"(seq -f '{"jsonrpc":"2.0","method":"m%.0f"}' 20000 >all; cat all -)");
  for (std::size_t taken = 0; taken < count; ++taken) fast.next();
  CAF_CHECK_GREATER(fast.batches(), count / 100);
}

CAF_TEST(a reply over the size limit fails alone) {
  rules.limits.message_bytes = mib;
  auto server = faulty_server();
  server->send(call(2, "blob", R"({"bytes":3000000})"), 2);
  server->send(call(3, "echo", text_argument("after")), 3);
  const auto lost = server.next();
  CAF_CHECK(lost.what == kind::over_limit);
  CAF_CHECK_EQUAL(lost.id, 2);
  CHECK_CONTAINS(lost.detail, "1 MiB");
  CHECK_CONTAINS(server.next_line(), "after");
}

CAF_TEST(one reply cannot take the memory budget and gives back what it took) {
  const auto budget = std::make_shared<transports::memory_budget>(4 * mib);
  connector = transports::make_stdio_connector(io, transports::find_keeper(), budget);
  auto server = faulty_server();
  server->send(call(2, "blob", R"({"bytes":3000000})"), 2);
  const auto lost = server.next();
  CAF_CHECK(lost.what == kind::over_limit);
  CAF_CHECK_EQUAL(lost.id, 2);
  CHECK_CONTAINS(lost.detail, "4 MiB of memory");
  server->send(call(3, "blob", R"({"bytes":1500000})"), 3);
  CAF_CHECK(server.next().what == kind::message);
  CAF_CHECK(transports::memory_account{budget}.take(2 * mib));
}

CAF_TEST_FIXTURE_SCOPE_END()
