#include <csignal>
#include <string>

#include "tests/support/process_watch.hpp"
#include "tests/support/test.hpp"
#include "tests/transports/stdio_fixture.hpp"

using namespace troupe;
using test::call;
using ids = std::vector<protocol::request_id>;

namespace {

std::string start_failure(test::peer server) {
  const auto end = server.end();
  CAF_CHECK(!end.started);
  CAF_CHECK(end.cause.starts_with("could not be started: "));
  return end.cause;
}

}  // namespace

CAF_TEST_FIXTURE_SCOPE(stdio_ends_tests, test::stdio_fixture)

CAF_TEST(an end says whether the command succeeded or is at fault) {
  using transports::process_end;
  CAF_CHECK(open("true").end().process == process_end::succeeded);
  CAF_CHECK(open("false").end().process == process_end::other);
  CAF_CHECK(open("absent").end().process == process_end::bad_command);
  test::peer homeless{*connector, {.command = "cat", .cwd = "/no/such/command"}, rules};
  CAF_CHECK(homeless.end().process == process_end::other);
}

CAF_TEST(each way not to start has its own cause) {
  folder.write("plain", "");
  write_program("orphan", "#!/no/such/interpreter\n");
  CHECK_CONTAINS(start_failure(open("absent")), "command \"absent\" was not found on the PATH");
  CHECK_CONTAINS(start_failure(open("./absent")), "was not found in \"" + folder.path().string());
  CHECK_CONTAINS(start_failure(open("plain")), "\"plain\" is not an executable file");
  CHECK_CONTAINS(start_failure(open("/tmp")), "\"/tmp\" is not an executable file");
  CHECK_CONTAINS(start_failure(open("orphan")), "needs an interpreter that was not found");
  CHECK_CONTAINS(start_failure(open("\x1b[2J")), "\\x1b[2J");
  CHECK_CONTAINS(start_failure(open("cat", {std::string{"a\0b", 3}})), "NUL byte");
  CHECK_CONTAINS(start_failure(open("cat", {std::string(8 << 20, 'x')})), "too large");
  CHECK_CONTAINS(start_failure({*connector, {.command = "cat", .cwd = "/no/such/folder"}, rules}),
                 "working directory \"/no/such/folder\" does not exist");
}

CAF_TEST(a missing or foreign keeper is named) {
  const auto budget = std::make_shared<transports::memory_budget>(1 << 20);
  connector = transports::make_stdio_connector(io, "/no/such/keeper", budget);
  CHECK_CONTAINS(start_failure(open("cat")), "keeper program \"/no/such/keeper\"");
  connector = transports::make_stdio_connector(io, "/bin/false", budget);
  CHECK_CONTAINS(start_failure(open("cat")), "keeper process exited with status 1");
}

CAF_TEST(an exit gives its status or signal and the last words) {
  auto exited = shell("echo out of luck >&2; exit 127");
  CAF_CHECK(exited.end().started);
  CAF_CHECK_EQUAL(exited.end().cause, "exited with status 127");
  CAF_CHECK_EQUAL(exited->diagnostics(), "out of luck\n");
  CAF_CHECK_EQUAL(shell("kill -9 $$").end().cause, "was killed by signal 9 (SIGKILL)");
}

CAF_TEST(the end follows the last reply although a descendant holds the pipes) {
  rules.shutdown_grace = std::chrono::hours{1};
  auto server = shell(R"(sleep 600 & echo $!; printf '{"jsonrpc":"2.0","id":1,"result":{}}')");
  CAF_CHECK_EQUAL(server.end().cause, "exited with status 0");
  const pid_t holder = server.next_pid();
  CAF_CHECK(server.next().what == protocol::frame::kind::message);
  CAF_REQUIRE(!test::is_gone(holder));
  kill(holder, SIGKILL);
}

CAF_TEST(a descendant that writes for ever does not hold off the end) {
  CAF_CHECK_EQUAL(shell("yes & yes >&2 & exit 3").end().cause, "exited with status 3");
}

CAF_TEST(the last reply is delivered even without credit) {
  auto server = shell(R"(printf '{"jsonrpc":"2.0","method":"m","params":["%02000000d"]}\n' 0
                         read go; echo last)");
  server.outstanding_over(1 << 20);
  server->send("go", 0);
  server.end();
  server.next();
  CAF_CHECK_EQUAL(server.next_line(), "last");
}

CAF_TEST(a reply cut short by a crash is a loss and not a bad reply) {
  auto server = shell(R"(printf '{"jsonrpc":"2.0","id":1,"result":{"con'; exit 1)");
  server.end();
  CAF_CHECK_EQUAL(server.frames_waiting(), 0U);
}

CAF_TEST(a server that closes a pipe but lives on is ended and stopped) {
  auto mute = shell("echo $$; exec sleep 600 >&-");
  auto deaf = shell("echo $$; exec sleep 600 <&-");
  CAF_CHECK_EQUAL(mute.end().cause, "closed its output");
  CAF_CHECK_EQUAL(deaf.end().cause, "closed its input");
  CAF_CHECK(test::wait_gone(mute.next_pid()));
  CAF_CHECK(test::wait_gone(deaf.next_pid()));
}

CAF_TEST(a slow keeper does not turn an exit into a closed pipe) {
  auto server = shell("echo $PPID; read go; exit 4");
  const pid_t keeper = server.next_pid();
  kill(keeper, SIGSTOP);
  server->send("go", 0);
  // These take one wait for an exit status each, so the first server's has run out by then.
  for (int round = 0; round < 2; ++round) shell("exec sleep 600 >&-").end();
  kill(keeper, SIGCONT);
  CAF_CHECK_EQUAL(server.end().cause, "exited with status 4");
}

CAF_TEST(a request that the server read is never called unsent) {
  auto server = faulty_server();
  server->send(call(2, "write", R"({"file":"log","text":"once","crash":true})"), 2);
  const auto end = server.end();
  CAF_CHECK_EQUAL(folder.read("log"), "once\n");
  CAF_CHECK_EQUAL(end.unsent, ids{});
  CAF_CHECK_EQUAL(end.highest_id, 2);
}

CAF_TEST(requests left in the pipe of a dead server are unsent) {
  auto server = shell("read first; echo $$; exec sleep 600");
  test::run_on(io, [&] {
    for (const int id : {1, 2, 3}) server->send("{}", id);
  });
  kill(server.next_pid(), SIGKILL);
  CAF_CHECK_EQUAL(server.end().unsent, (ids{2, 3}));
}

CAF_TEST(a request sent before a death is noticed is unsent) {
  auto server = shell("echo $$; exec cat");
  const pid_t pid = server.next_pid();
  bool died = false;
  test::run_on(io, [&] {
    kill(pid, SIGKILL);
    died = test::wait_gone(pid);
    server->send("{}", 1);
  });
  CAF_CHECK(died);
  CAF_CHECK_EQUAL(server.end().unsent, ids{1});
  CAF_CHECK_EQUAL(server.end().cause, "was killed by signal 9 (SIGKILL)");
}

CAF_TEST(a request that a descendant could still read may have run) {
  rules.shutdown_grace = std::chrono::hours{1};
  auto server = shell("exec 3<&0; sleep 600 & echo $!; read first");
  const pid_t reader = server.next_pid();
  test::run_on(io, [&] {
    for (const int id : {1, 2}) server->send("{}", id);
  });
  CAF_CHECK_EQUAL(server.end().unsent, ids{});
  kill(reader, SIGKILL);
}

CAF_TEST(the end of one server is never taken for that of the next) {
  int exact = 0;
  for (int round = 0; round < 200; ++round) {
    exact += open("false").end().cause == "exited with status 1" ? 1 : 0;
  }
  CAF_CHECK_EQUAL(exact, 200);
}

CAF_TEST(closing reports no end even before the start) {
  auto running = open("cat");
  running->send("up", 0);
  running.next();
  running.close();
  test::run_on(io, [&] { open("touch", {"started"}); });
  drain();
  CAF_CHECK(!running.has_ended());
  CAF_CHECK(!std::filesystem::exists(folder.path() / "started"));
}

CAF_TEST_FIXTURE_SCOPE_END()
