#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <csignal>
#include <deque>
#include <fstream>

#include "services/daemon/socket/control_record.hpp"
#include "services/daemon/socket/instance_lock.hpp"
#include "tests/apps/daemon/fixture.hpp"
#include "tests/support/test.hpp"
#include "transports/os/process_attributes.hpp"

using namespace troupe::test;

namespace {

namespace control = troupe::daemon::control;
using troupe::daemon::control_record;

/// What the sandbox's daemon answers to these bytes before it falls silent or hangs up.
control_record first_answer(const daemon_sandbox& box, const std::string& bytes) {
  const troupe::transports::unique_fd line{control::dial(box.file("home").c_str(), false)};
  control::send_all(line.get(), bytes);
  std::array<char, 4096> buffer{};
  const auto size = recv(line.get(), buffer.data(), buffer.size(), 0);
  return size > 0 ? control_record{{buffer.data(), static_cast<std::size_t>(size)}}
                  : control_record{};
}

/// Apart from the store's, which is opened once, whenever it is first needed.
long open_descriptors(pid_t pid) {
  long count = 0;
  std::error_code gone;
  for (const auto& fd : std::filesystem::directory_iterator{"/proc/" + std::to_string(pid) + "/fd"})
    if (!read_symlink(fd.path(), gone).filename().string().starts_with("store.db")) ++count;
  return count;
}

}  // namespace

CAF_TEST_FIXTURE_SCOPE(starts, daemon_sandbox)

CAF_TEST(ten relays started at once give one daemon and one copy for each kind of client) {
  configure({{"db", {}}});
  std::deque<agent> agents;
  for (int n = 0; n < 10; ++n)
    agents.emplace_back(attach(n % 2 == 0 ? word_list{"db"} : word_list{}));
  // Only a client of one server declares its own capabilities to it.
  const std::array copies{agents[0].call("pid"), agents[1].call("db__pid")};
  for (int n = 2; n < 10; ++n)
    CAF_CHECK_EQUAL(agents[n].call(n % 2 == 0 ? "pid" : "db__pid"), copies.at(n % 2));
  CAF_CHECK_EQUAL(count("db", "start "), 2U);
  CAF_CHECK_EQUAL(count("home/daemon.log", "listens on"), 1U);
  for (const auto* copy : {"0", "1"})
    CAF_CHECK_NOT_EQUAL(field(status(), {"servers", copy, "clients", "4"}), "");
}

CAF_TEST(the daemon is detached from its starter and only its user can open the socket) {
  configure({{"db", {}}});
  agent first{attach({"db"})};
  const auto server = first.call("pid");
  const auto pid = daemon_pid();
  CAF_CHECK_EQUAL(getsid(pid), pid);
  CAF_CHECK_EQUAL(std::filesystem::read_symlink("/proc/" + std::to_string(pid) + "/cwd").string(),
                  "/");
  struct stat socket_file {};
  CAF_REQUIRE_EQUAL(stat(file("home/daemon.sock").c_str(), &socket_file), 0);
  CAF_CHECK_EQUAL(socket_file.st_mode & 0777U, 0600U);
  // `wait` also waits for the pipes, which a daemon that had kept them would hold open.
  first.program.close_input();
  CAF_CHECK_EQUAL(first.program.wait().status, 0);
  CAF_CHECK_EQUAL(agent{attach({"db"})}.call("pid"), server);
}

CAF_TEST(start and stop and status say how things stand and may be repeated) {
  CAF_CHECK_EQUAL(run("daemon status").status, 1);
  CAF_CHECK_EQUAL(status(), "{\"running\":false}\n");
  CHECK_CONTAINS(run("daemon start").out, "Started");
  const auto pid = daemon_pid();
  CHECK_CONTAINS(run("daemon start").out, "already running, as process " + std::to_string(pid));
  CHECK_CONTAINS(run("daemon start --foreground").err, "already running");
  CHECK_CONTAINS(run("daemon stop").out, "Stopped");
  CAF_CHECK(wait_gone(pid));
  CAF_CHECK_EQUAL(run("daemon stop").status, 0);
  CAF_CHECK_EQUAL(run("daemon begin").status, 2);
}

CAF_TEST(a home whose path is too long for a socket address or is relative works) {
  const auto deep = "link/" + std::string(120, 'x');
  std::filesystem::create_directories(file("link"));
  configure({{"db", {}}});
  std::filesystem::create_directory_symlink(file("home"), file(deep));
  CAF_CHECK_EQUAL(agent{attach({"db"}, {{"TROUPE_HOME", deep}})}.call("echo", R"({"text":"hi"})"),
                  "hi");
}

CAF_TEST(a daemon whose socket is deleted ends) {
  run("daemon start");
  const auto pid = daemon_pid();
  std::filesystem::remove(file("home/daemon.sock"));
  CAF_CHECK(wait_gone(pid));
}

CAF_TEST(a socket from a service manager is served and left in place) {
  const auto locks = troupe::daemon::instance_lock::open({file("home")}).value();
  const auto listener = locks.listen().value();
  const auto script = write("service.sh",
                            "export TROUPE_HOME=$1 LISTEN_FDS=1 LISTEN_PID=$$\n"
                            "exec \"$2\" daemon start --foreground 3<&$3\n");
  const int inherited = dup(listener.get());
  const auto line = "exec bash '" + script.string() + "' '" + file("home") +
                    "' '" TROUPE_BIN_DIR "/troupe' " + std::to_string(inherited);
  std::FILE* service = popen(line.c_str(), "we");
  close(inherited);
  CAF_CHECK_EQUAL(run("daemon start").status, 0);
  kill(daemon_pid(), SIGTERM);
  CAF_CHECK_EQUAL(pclose(service), 0);
  CAF_CHECK(std::filesystem::exists(file("home/daemon.sock")));
}

CAF_TEST(a mistake in attach is named before any message is read) {
  configure({{"files", {}}});
  const auto unknown = run("attach file");
  CAF_CHECK_EQUAL(unknown.status, 2);
  CHECK_CONTAINS(unknown.err, "\"files\"");
  CHECK_CONTAINS(run("attach db npx server").err, "after --");
  CHECK_CONTAINS(run("attach -- npx").err, "both a name and a command");
  CHECK_CONTAINS(run("attach --config x.json").err, "serve --stdio");
  write("home/mcp.json", "{\n]");
  const auto broken = run("attach");
  CAF_CHECK_EQUAL(broken.status, 2);
  CHECK_CONTAINS(broken.err, "mcp.json");
}

CAF_TEST(a relay of another protocol is told what to do and can still stop the daemon) {
  run("daemon start");
  const auto pid = daemon_pid();
  const auto from_the_future = [&](const char* ask) {
    return first_answer(
        *this, control_record{}.add("troupe", "9").add("version", "9.0.0").add("ask", ask).bytes());
  };
  CHECK_CONTAINS(from_the_future("attach")["error"], "9.0.0; run `troupe daemon restart`");
  CHECK_CONTAINS(first_answer(*this, std::string{"nonsense\0\0", 10})["error"], "cannot serve");
  CAF_CHECK_EQUAL(field(from_the_future("status")["json"], {"pid"}), std::to_string(pid));
  from_the_future("stop");
  CAF_CHECK(wait_gone(pid));
}

CAF_TEST(another build attaches but runs its commands alone and restarts nothing) {
  configure({{"db", {}}});
  agent attached{attach({"db"})};
  const auto server = attached.call("pid");
  const auto other_build = [&](const word_list& arguments) {
    auto what = troupe(arguments);
    what.argv[0] = file("troupe");
    return what;
  };
  std::filesystem::copy_file(TROUPE_BIN_DIR "/troupe", file("troupe"));
  std::ofstream{file("troupe"), std::ios::app} << "another build";
  CAF_CHECK_EQUAL(agent{other_build({"attach", "db"})}.call("pid"), server);
  const auto alone = troupe::test::run(other_build({"call", "db", "pid"}));
  CAF_CHECK_EQUAL(alone.status, 0);
  CAF_CHECK_NOT_EQUAL(alone.out, server + '\n');
  CHECK_CONTAINS(alone.err, "troupe daemon restart");
  CAF_CHECK_EQUAL(attached.call("pid"), server);
}

CAF_TEST(after a thousand clients leave without a word all is as it was) {
  write("home/mcp.json", R"({"mcpServers":{"db":)" + entry("db") + R"(,"own":)" +
                             entry("own", R"("share":"session")") + "}}");
  agent stays{attach({"db"})};
  const auto server = stays.call("pid");
  const auto pid = daemon_pid();
  troupe::transports::export_process_attributes();
  const std::string own_umask = std::getenv("TROUPE_UMASK");
  std::size_t visitors = 0;
  const auto visit = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      std::deque<agent> crowd;
      for (int n = 0; n < 25; ++n) {
        // As `troupe attach` would, without loading that program each time.
        auto what = attach({}, {{"TROUPE_UMASK", own_umask}});
        what.argv = {relay_program, what.argv[0], file("home"), path(), n == 0 ? "own" : "db"};
        crowd.emplace_back(what);
      }
      for (auto& each : crowd) each.start_call("hang");
      for (auto& each : crowd) each.call("pid");
      visitors += crowd.size();
    }
    CAF_REQUIRE(wait_for_text(file("home/daemon.log"), " left", visitors));
  };
  const auto processes = descendants(pid).size();
  const auto descriptors = open_descriptors(pid);
  const auto is_at_rest = [&] {
    return descendants(pid).size() == processes && open_descriptors(pid) <= descriptors;
  };
  // Threads, heaps and the store's cache come with the first clients.
  visit(4);
  CAF_REQUIRE(eventually(is_at_rest));
  [[maybe_unused]] const auto memory = process_figure(pid, "RssAnon");
  visit(40);
  CAF_CHECK(eventually(is_at_rest));
  CAF_CHECK(wait_for_text(file("db"), "notifications/cancelled", visitors / 25 * 24));
#ifndef TROUPE_SANITIZED  // That keeps freed memory, and reports leaks at the end instead.
  CAF_CHECK(eventually([&] { return process_figure(pid, "RssAnon") < memory + 2048; }));
  CAF_MESSAGE("KiB before and after: " << memory << ", " << process_figure(pid, "RssAnon")
                                       << "; threads: " << process_figure(pid, "Threads"));
#endif
  CAF_CHECK_EQUAL(stays.call("pid"), server);
  run("daemon stop");
  CAF_CHECK_EQUAL(count("home/daemon.log", "Sanitizer"), 0U);
}

CAF_TEST(the files in the home of a running daemon can be edited) {
  CAF_REQUIRE_EQUAL(run("daemon start").status, 0);
  CAF_CHECK_EQUAL(run("add later -- true").status, 0);
  CAF_CHECK_EQUAL(run("token add ada --token-file home/tokens").status, 0);
}

CAF_TEST_FIXTURE_SCOPE_END()
