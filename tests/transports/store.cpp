#include "transports/store/store.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "tests/support/fork.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"
#include "transports/store/schema.hpp"

using namespace troupe;
using namespace troupe::transports;
using namespace std::chrono_literals;

namespace {

struct store_fixture {
  test::temp_dir home;
  const std::string path = home.path() / "data" / "store.db";
  std::vector<std::string> problems;

  store open_store() {
    return store{path, [this](const std::string& problem) { problems.push_back(problem); }};
  }

  /// Runs `work` in a child process, whose exit status says whether it held.
  template <class Work>
  static pid_t in_child(Work work) {
    const auto pid = test::fork_alone();
    if (pid == 0) _exit(work() ? 0 : 1);
    return pid;
  }

  static bool held(pid_t child) {
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(store_tests, store_fixture)

CAF_TEST(the store is private and made only by a write) {
  CAF_CHECK(open_store().trusted("/repo")->empty());
  CAF_CHECK(!std::filesystem::exists(path));
  CAF_CHECK(open_store().trust("/repo", {"a", "b"}).has_value());
  using std::filesystem::perms;
  CAF_CHECK(std::filesystem::status(path).permissions() ==
            (perms::owner_read | perms::owner_write));
  CAF_CHECK_EQUAL(open_store().trusted("/repo")->size(), 2U);
  CAF_CHECK(open_store().trusted("/other")->empty());
  CAF_CHECK(problems.empty());
}

CAF_TEST(a store that is removed while in use is let go of) {
  auto daemon = open_store();
  CAF_REQUIRE(daemon.trust("/repo", {"old"}).has_value());
  std::filesystem::remove_all(home.path() / "data");
  CAF_CHECK(daemon.trusted("/repo")->empty());
  CAF_REQUIRE(open_store().trust("/repo", {"new"}).has_value());
  CAF_CHECK(daemon.trusted("/repo")->contains("new"));
  CAF_CHECK(daemon.trust("/repo", {"newer"}).has_value());
  CAF_CHECK_EQUAL(open_store().trusted("/repo")->size(), 2U);
  CAF_CHECK(daemon.use(true, [](database&) {}).has_value());
  CAF_CHECK(problems.empty());
}

CAF_TEST(holders of a removed file leave the writes to its successor alone) {
  for (const bool newcomer_is_first : {true, false}) {
    auto daemon = open_store();
    auto shell = open_store();
    CAF_REQUIRE(daemon.trust("/old", {"a"}).has_value());
    CAF_REQUIRE(shell.trust("/old", {"b"}).has_value());
    std::filesystem::remove(path);
    auto newcomer = open_store();
    auto& first = newcomer_is_first ? newcomer : daemon;
    CAF_REQUIRE(first.trust("/new", {"c"}).has_value());
    CAF_CHECK(shell.trust("/new", {"d"}).has_value());
    for (auto* const reader : {&daemon, &shell, &newcomer}) {
      CAF_CHECK_EQUAL(reader->trusted("/new").value().size(), 2U);
      CAF_CHECK(reader->trusted("/old").value().empty());
    }
  }
  CAF_CHECK(problems.empty());
}

CAF_TEST(a backup that is moved over the store stays whole) {
  const auto backup = home.path() / "backup.db";
  for (const bool is_used_again : {true, false}) {
    const auto ignore = [](const std::string&) {};
    CAF_REQUIRE(store(backup, ignore).trust("/repo", {"saved"}).has_value());
    {
      auto daemon = open_store();
      CAF_REQUIRE(daemon.trust("/repo", {"lost"}).has_value());
      std::filesystem::rename(backup, daemon.path());
      if (is_used_again) CAF_CHECK(daemon.trusted("/repo")->contains("saved"));
    }
    const auto trusted = open_store().trusted("/repo").value();
    CAF_CHECK(trusted.size() == 1 && trusted.contains("saved"));
  }
}

CAF_TEST(row numbers of a removed store are not used on its successor) {
  auto daemon = open_store();
  int uses = 0;
  const auto count = [&](database&) { ++uses; };
  CAF_REQUIRE(daemon.use(true, count).has_value());
  std::filesystem::remove_all(home.path() / "data");
  CAF_CHECK(daemon.trust("/repo", {"new"}).has_value());
  const auto refused = daemon.use(true, count);
  CAF_REQUIRE(!refused.has_value());
  CHECK_CONTAINS(refused.error().message, "was removed or replaced");
  CAF_CHECK_EQUAL(uses, 1);
}

CAF_TEST(cached tools expire and the log does not ) {
  open_store().save_tools("key", "[1]", "use it");
  open_store().save_log("key", std::string{"a\0b", 3});
  database{path}.run("UPDATE server_memory SET saved_at = saved_at - ?",
                     {std::int64_t{29} * 86'400'000});
  CAF_CHECK_EQUAL(open_store().recall("key", std::chrono::days{30}).tools, "[1]");
  const auto later = open_store().recall("key", std::chrono::days{28});
  CAF_CHECK(later.tools.empty() && later.instructions.empty());
  CAF_CHECK_EQUAL(later.log.size(), 3U);
}

CAF_TEST(several processes create and write it at once) {
  std::vector<pid_t> writers;
  writers.reserve(6);
  for (int writer = 0; writer < 6; ++writer)
    writers.push_back(in_child([&] {
      auto shared = open_store();
      for (int entry = 0; entry < 20; ++entry)
        shared.trust("/repo", {std::to_string(writer * 100 + entry)});
      return problems.empty();
    }));
  for (const auto writer : writers) CAF_CHECK(held(writer));
  CAF_CHECK_EQUAL(open_store().trusted("/repo")->size(), 120U);
}

CAF_TEST(a newer or foreign or damaged file is reported once and left untouched) {
  const std::array<std::pair<std::function<void()>, const char*>, 3> cases{{
      {[&] { database{path}.run("PRAGMA user_version = 99"); }, "schema version 99"},
      {[&] { database{path}.run("PRAGMA application_id = 7"); }, "another program"},
      {[&] { home.write(path, std::string(9000, 'x')); }, "not a database"},
  }};
  for (const auto& [spoil, cause] : cases) {
    std::filesystem::remove(path);
    open_store().trust("/repo", {"a"}).value();
    spoil();
    const auto before = home.read(path);
    problems.clear();
    {
      auto refused = open_store();
      refused.save_era("key", "modern");
      CAF_CHECK(!refused.trusted("/repo"));
      CHECK_CONTAINS(refused.trust("/repo", {"b"}).error().message, cause);
    }
    CAF_CHECK_EQUAL(problems.size(), 1U);
    CAF_CHECK(home.read(path) == before);
  }
}

CAF_TEST(a store that cannot grow is reported and keeps what it had) {
  open_store().trust("/repo", {"a"}).value();
  CAF_CHECK(held(in_child([&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit small{100'000, 100'000};
    setrlimit(RLIMIT_FSIZE, &small);
    auto full = open_store();
    full.save_tools("key", std::string(1'000'000, 'x'), "");
    return problems.size() == 1 && full.trusted("/repo")->size() == 1;
  })));
  CAF_CHECK(open_store().recall("key", 1h).tools.empty());
  CAF_CHECK_EQUAL(open_store().trusted("/repo")->size(), 1U);
}

CAF_TEST(a store can be read with no room at all) {
  open_store().trust("/repo", {"a"}).value();
  CAF_CHECK(held(in_child([&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit tiny{100, 100};
    setrlimit(RLIMIT_FSIZE, &tiny);
    auto full = open_store();
    const auto known = full.trusted("/repo");
    return known && known->size() == 1 && full.is_read_only() && !full.trust("/repo", {"b"}) &&
           problems.at(0).ends_with("the disk is full");
  })));
  CAF_CHECK_EQUAL(open_store().trusted("/repo")->size(), 1U);
}

CAF_TEST(a migration keeps the data and happens whole or not at all) {
  open_store().trust("/repo", {"a"}).value();
  database file{path};
  std::vector<const char*> scripts{migrations().begin(), migrations().end()};
  scripts.insert(scripts.end(),
                 {"ALTER TABLE trust ADD COLUMN note TEXT DEFAULT 'kept'", "not sql"});
  bool failed = false;
  try {
    migrate(file, scripts);
  } catch (const database_error&) {
    failed = true;
  }
  CAF_CHECK(failed && file.run("SELECT * FROM trust").at(0).size() == 2);
  scripts.pop_back();
  migrate(file, scripts);
  CAF_CHECK_EQUAL(file.run("SELECT * FROM trust").at(0), (database::row{"/repo", "a", "kept"}));
  CAF_CHECK_EQUAL(file.run("PRAGMA user_version").at(0).at(0), std::to_string(scripts.size()));
}

CAF_TEST_FIXTURE_SCOPE_END()
