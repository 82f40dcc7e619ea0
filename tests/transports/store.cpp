#include "transports/store/store.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "tests/support/fork.hpp"
#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"
#include "transports/store/backup.hpp"
#include "transports/store/schema.hpp"
#include "transports/store/usage_locks.hpp"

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

  static std::string trust_in(const std::string& file) {
    std::string all;
    const auto trusted = store{file, [](const std::string&) {}}.trusted("/repo").value();
    for (const auto& each : trusted) all += each;
    return all;
  }

  /// Leaves a write in the log, as a process that is killed in a turn does.
  void crash_after_trusting(const std::string& entry) {
    CAF_REQUIRE(held(in_child([&] {
      auto killed = open_store();
      const auto saved = killed.use(store::access::stream, [&](database& db) {
        db.run("INSERT INTO trust VALUES ('/repo', ?)", {entry});
      });
      _exit(saved ? 0 : 1);
      return false;
    })));
  }

  void take_released_store() const {
    std::filesystem::create_directories(home.path() / "data");
    std::filesystem::copy_file(TROUPE_SOURCE_DIR "/tests/data/release-1.0/store.db", path);
    std::filesystem::permissions(path, std::filesystem::perms{0600});
    database{path}.run("INSERT INTO trust VALUES ('/repo', 'a')");
  }

  /// Runs `work` in a child that may read the store but not write to its folder.
  template <class Work>
  bool holds_when_read_only(Work work) {
    using std::filesystem::perms;
    const auto folder = home.path() / "data";
    std::filesystem::permissions(home.path(), perms{0755});
    for (const auto& file : std::filesystem::directory_iterator{folder})
      std::filesystem::permissions(file, perms{0444});
    std::filesystem::permissions(folder, perms{0555});
    constexpr uid_t nobody = 65534;
    const bool outcome =
        held(in_child([&] { return (geteuid() != 0 || setuid(nobody) == 0) && work(); }));
    std::filesystem::permissions(folder, perms{0700});
    for (const auto& file : std::filesystem::directory_iterator{folder})
      std::filesystem::permissions(file, perms{0600});
    return outcome;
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
  CAF_CHECK(daemon.use(store::access::write, [](database&) {}).has_value());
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
  CAF_REQUIRE(daemon.use(store::access::write, count).has_value());
  std::filesystem::remove_all(home.path() / "data");
  CAF_CHECK(daemon.trust("/repo", {"new"}).has_value());
  const auto refused = daemon.use(store::access::write, count);
  CAF_REQUIRE(!refused.has_value());
  CHECK_CONTAINS(refused.error().message, "was removed or replaced");
  CAF_CHECK_EQUAL(uses, 1);
}

CAF_TEST(cached tools expire and the log does not ) {
  open_store().save_tools("key", "[1]", "use it");
  open_store().save_log("key", std::string{"a\0b", 3});
  database{path}.run("UPDATE server_memory SET saved_at = saved_at - ?",
                     {std::int64_t{29} * 86'400'000});
  CAF_CHECK_EQUAL(open_store().load_server("key", std::chrono::days{30}).tools, "[1]");
  const auto later = open_store().load_server("key", std::chrono::days{28});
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
  CAF_CHECK(open_store().load_server("key", 1h).tools.empty());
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

CAF_TEST(a store that nobody is writing is whole in one file) {
  auto daemon = open_store();
  daemon.trust("/repo", {"a"}).value();
  // Closing the store's own file here would drop this process's locks on it.
  CAF_REQUIRE_EQUAL(test::run({{"/bin/cp", path, home.path() / "copy.db"}}).status, 0);
  CAF_CHECK_EQUAL(trust_in(home.path() / "copy.db"), "a");
}

CAF_TEST(an idle store is closed and so takes a copy that is written over it) {
  open_store().trust("/repo", {"a"}).value();
  const auto older = home.read(path);
  auto daemon = open_store();
  daemon.trust("/repo", {"b"}).value();
  // This waits for the thread that closes the store.
  CAF_REQUIRE(held(in_child([] { return true; })));
  CAF_CHECK(!std::filesystem::exists(path + "-wal"));
  home.write(path, older);
  daemon.trust("/repo", {"c"}).value();
  CAF_CHECK_EQUAL(trust_in(path), "ac");
}

CAF_TEST(the log of a crash is applied to its own file and to no other) {
  open_store().trust("/repo", {"a"}).value();
  const auto older = home.read(path);
  open_store().trust("/repo", {"b"}).value();
  crash_after_trusting("c");
  CAF_CHECK_EQUAL(trust_in(path), "abc");
  const auto backup = home.path() / "backup.db";
  back_up_store(path, backup).value();
  const auto released = TROUPE_SOURCE_DIR "/tests/data/release-1.0/store.db";
  const std::array<std::pair<std::string, const char*>, 3> copies{
      {{home.read(backup), "abc"}, {older, "a"}, {home.read(released), ""}}};
  for (const auto& [copy, trusted] : copies) {
    crash_after_trusting("d");
    home.write(path, copy);
    problems.clear();
    CAF_CHECK(open_store().trusted("/repo").has_value());
    CHECK_CONTAINS(problems.at(0), "store.db-wal-foreign, which you can delete");
    CAF_CHECK_EQUAL(trust_in(path), trusted);
    CAF_CHECK_EQUAL(database{path}.run("PRAGMA integrity_check").at(0).at(0), "ok");
  }
}

CAF_TEST(a backup is whole and private while another process writes) {
  const auto backup = home.path() / "it's a backup?.db";
  CHECK_CONTAINS(back_up_store(path, backup).error().message, "there is no store yet");
  crash_after_trusting("a");
  database writer{path};
  writer.run("BEGIN IMMEDIATE");
  writer.run("INSERT INTO trust VALUES ('/repo', 'b')");
  back_up_store(path, backup).value();
  CAF_CHECK(std::filesystem::status(backup).permissions() == std::filesystem::perms{0600});
  CHECK_CONTAINS(back_up_store(path, backup).error().message, "it exists");
  CHECK_CONTAINS(back_up_store(path, home.path() / "no/folder").error().message, "No such file");
  CAF_CHECK_EQUAL(trust_in(backup), "a");
}

CAF_TEST(a read only store is read with its log and refuses writes) {
  take_released_store();
  CAF_CHECK(holds_when_read_only([&] { return trust_in(path) == "a"; }));
  crash_after_trusting("b");
  std::filesystem::remove(path + "-shm");
  CAF_CHECK(holds_when_read_only([&] {
    auto kept = open_store();
    kept.save_era("key", "modern");
    return trust_in(path) == "ab" && kept.is_read_only() && problems.empty() &&
           kept.trust("/repo", {"c"}).error().message.ends_with("read-only; make both writable");
  }));
}

CAF_TEST(the store of an older daemon that still runs is read and backed up) {
  take_released_store();
  const auto pin = lock_schema_version(path, 3);
  CAF_CHECK_EQUAL(trust_in(path), "a");
  back_up_store(path, home.path() / "backup.db").value();
  CAF_CHECK_EQUAL(trust_in(home.path() / "backup.db"), "a");
  CAF_CHECK_EQUAL(database{path}.run("PRAGMA user_version").at(0).at(0), "3");
}

CAF_TEST(the released store keeps every row through its migration) {
  take_released_store();
  const auto rows = [this] {
    database file{path};
    std::vector<std::vector<database::row>> all;
    for (const auto* query :
         {"SELECT * FROM trust", "SELECT * FROM credential", "SELECT * FROM chat_event",
          "SELECT number, id, project, options, title, turns, engine_state FROM chat"})
      CAF_CHECK(!all.emplace_back(file.run(query)).empty());
    return all;
  };
  const auto before = rows();
  open_store().trust("/repo", {"a"}).value();
  CAF_CHECK_EQUAL(database{path}.run("PRAGMA user_version").at(0).at(0), "5");
  CAF_CHECK(rows() == before);
}

CAF_TEST_FIXTURE_SCOPE_END()
