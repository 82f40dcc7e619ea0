// Real processes that share one store.

#include <csignal>
#include <list>
#include <thread>

#include "tests/oauth/program_fixture.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct shared_login : program_fixture {
  shared_login() {
    CAF_REQUIRE_EQUAL(log_in_by_pasting().status, 0);
    expire();
  }

  void expire() {
    age_tokens(file("home/store.db"), std::chrono::hours{2});
    issuer.drop_access_tokens();
  }

  std::string stored_record() const {
    return transports::database{file("home/store.db")}
        .run("SELECT record FROM credential WHERE slot LIKE 'login%'")
        .at(0)
        .at(0);
  }

  /// For what no event announces.
  template <class Condition>
  static bool comes_true(Condition holds) {
    for (const deadline limit{patience}; limit.left_ms() > 0; std::this_thread::yield())
      if (holds()) return true;
    return false;
  }

  /// Whether it has seen that the token is due, and holds the lock or waits for it.
  static bool is_at_the_lock(const process& caller) {
    namespace fs = std::filesystem;
    std::error_code gone;
    for (const auto& each : fs::directory_iterator{"/proc/" + std::to_string(caller.pid()) + "/fd"})
      if (fs::read_symlink(each, gone).filename() == "store.db-lock") return true;
    return false;
  }

  const command calling = troupe({"call", "far", "whoami"});
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(process_tests, shared_login)

CAF_TEST(five processes with an expired token make one refresh between them) {
  issuer.hold("refresh_token");
  std::list<process> callers;
  while (callers.size() < 5) callers.emplace_back(calling);
  for (const auto& each : callers) CAF_REQUIRE(comes_true([&] { return is_at_the_lock(each); }));
  issuer.release();
  for (auto& each : callers) {
    const auto ended = each.wait();
    CAF_CHECK_EQUAL(ended.err, "");
    CAF_CHECK_EQUAL(ended.out, issuer.last("mcp")["Authorization"] + '\n');
  }
  CAF_CHECK_EQUAL(issuer.count("refresh_token"), 1);
}

CAF_TEST(a refresh token is not spent on a disk too full to keep the next) {
  auto cramped = calling;
  cramped.argv.insert(cramped.argv.begin(),
                      {"/bin/sh", "-c", R"(trap '' XFSZ; ulimit -f 1; exec "$@")", "sh"});
  CHECK_CONTAINS(process{cramped}.wait().err, "a renewed login could not be saved");
  CAF_CHECK_EQUAL(issuer.count("refresh_token"), 0);
  CHECK_CONTAINS(run("call far whoami").out, "Bearer ");
}

CAF_TEST(a holder of the lock that is killed blocks nobody) {
  issuer.hold("refresh_token");
  process holder{calling};
  CAF_REQUIRE(issuer.sees("refresh_token", 1));
  process waiter{calling};
  CAF_REQUIRE(comes_true([&] { return is_at_the_lock(waiter); }));
  holder.signal(SIGSTOP);
  issuer.release(true);
  holder.signal(SIGKILL);
  CHECK_CONTAINS(waiter.wait().out, "Bearer ");
  CAF_CHECK_EQUAL(issuer.count("refresh_token"), 2);
}

CAF_TEST(a kill at any point after the new token is stored does not lose the login) {
  // As soon as the store shows it, and then at each request that uses it.
  for (int requests = 0; requests <= 3; ++requests) {
    const auto before = stored_record();
    const int seen = issuer.count("mcp");
    process victim{calling};
    if (requests == 0)
      CAF_REQUIRE(comes_true([&] { return stored_record() != before; }));
    else
      CAF_REQUIRE(issuer.sees("mcp", seen + requests));
    victim.signal(SIGKILL);
    victim.wait();
    CHECK_CONTAINS(run("call far whoami").out, "Bearer ");
    CAF_CHECK_EQUAL(issuer.count("refresh_token"), requests + 1);
    expire();
  }
}

CAF_TEST_FIXTURE_SCOPE_END()
