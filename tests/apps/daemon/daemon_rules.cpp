#include "apps/troupe/terminal/style.hpp"
#include "config/file/read.hpp"
#include "config/policy/sharing.hpp"
#include "services/daemon/service/handshake.hpp"
#include "services/daemon/service/log.hpp"
#include "services/daemon/socket/heartbeat.hpp"
#include "services/daemon/socket/instance_lock.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"
#include "transports/store/schema.hpp"
#include "transports/store/store.hpp"
#include "transports/store/usage_locks.hpp"

namespace {

using troupe::server_config;
using troupe::share_mode;
using troupe::string_map;
namespace rules = troupe::configuration;

/// Why a client in /a with `one` and a client in `project` with `other` get two copies.
std::string apart(const server_config& entry, const string_map& one, const string_map& other,
                  const std::string& project = "/a") {
  const auto first = rules::sharing_criteria_of(entry, "/a", one);
  const auto second = rules::sharing_criteria_of(entry, project, other);
  const auto found = rules::differences(first, second);
  CAF_CHECK_EQUAL(found.empty(), first.digest() == second.digest());
  return troupe::cli::join(found, "; ");
}

}  // namespace

CAF_TEST(without a home of its own the socket depends only on the user) {
  using troupe::daemon::daemon_folder_of;
  const string_map full{
      {"HOME", "/h"}, {"XDG_RUNTIME_DIR", "/r"}, {"TMPDIR", "/t"}, {"TROUPE_HOME", ""}};
  CAF_CHECK_EQUAL(daemon_folder_of(full, 1234).path, "/tmp/troupe-1234");
  CAF_CHECK_EQUAL(daemon_folder_of({}, 1234).path, "/tmp/troupe-1234");
  CAF_CHECK(daemon_folder_of({}, 1234).is_in_shared_dir);
  CAF_CHECK_EQUAL(daemon_folder_of({{"TROUPE_HOME", "/own"}}, 1234).path, "/own");
}

CAF_TEST(a public folder that others can enter or that is a link is refused) {
  namespace fs = std::filesystem;
  using troupe::daemon::instance_lock;
  const troupe::test::temp_dir place;
  const auto folder = place.path() / "troupe-1234";
  CAF_CHECK(instance_lock::open({folder, true}).has_value());
  fs::create_directory_symlink(folder, place.path() / "link");
  CAF_CHECK(!instance_lock::open({place.path() / "link", true}).has_value());
  fs::permissions(folder, fs::perms::others_exec, fs::perm_options::add);
  CHECK_CONTAINS(instance_lock::open({folder, true}).error().message, "0700");
}

CAF_TEST(a store is not migrated while the daemon of an older schema runs) {
  using namespace troupe::transports;
  const troupe::test::temp_dir place;
  const std::string path = place.path() / "data/store.db";
  store newer{path, [](const std::string&) {}};
  auto pin = lock_schema_version(path, migrations().size() - 1);
  CHECK_CONTAINS(newer.trust("/repo", {"a"}).error().message, "troupe daemon restart");
  pin = lock_schema_version(path, migrations().size());
  CAF_CHECK(newer.trust("/repo", {"a"}).has_value());
}

CAF_TEST(project and environment count but markers do not unless the entry names them) {
  const server_config plain{.command = "db"};
  CAF_CHECK_EQUAL(apart(plain, {{"TERM", "a"}, {"SHLVL", "1"}}, {{"TERM", "b"}}), "");
  CAF_CHECK_EQUAL(apart(plain, {{"A", "1"}, {"B", ""}}, {{"A", "2"}}, "/b"),
                  "the project; the variables A, B");
  const server_config naming{.command = "db", .args = {"--in=${TMUX_PANE}", "MY_TERM"}};
  CAF_CHECK_EQUAL(apart(naming, {{"TMUX_PANE", "1"}, {"TERM", "a"}}, {}), "the variable TMUX_PANE");
}

CAF_TEST(for a global server only what its entry resolves with counts) {
  server_config entry{
      .command = "docs", .env = {{"KEY", "!echo $TOKEN"}}, .share = share_mode::global};
  CAF_CHECK_EQUAL(apart(entry, {{"PATH", "/x"}}, {{"PATH", "/y"}}, "/b"), "");
  CAF_CHECK_EQUAL(apart(entry, {{"TOKEN", "1"}}, {{"TOKEN", "2"}}, "/b"), "the variable TOKEN");
  entry.env_file = ".env";
  CAF_CHECK_EQUAL(apart(entry, {}, {}, "/b"), "the project");
  CAF_CHECK_EQUAL(apart({.command = "./docs", .share = share_mode::global}, {}, {}, "/b"),
                  "the project");
}

CAF_TEST(a global server is not shared with a project in which its entry means something else) {
  server_config entry{
      .command = "docs", .env = {{"TOKEN", "!cat .token"}}, .share = share_mode::global};
  entry.syntax = troupe::value_syntax::troupe;
  entry.source = "/home/mcp.json";
  CAF_CHECK_EQUAL(apart(entry, {}, {}, "/b"), "");
  entry.from_project = true;
  CAF_CHECK_EQUAL(apart(entry, {}, {}, "/b"), "the folder of its !command");
  const auto with = [](const char* word, const char* cwd = "") {
    return apart({.command = "node", .args = {word}, .cwd = cwd, .share = share_mode::global}, {},
                 {}, "/b");
  };
  for (const auto* word : {".", "..", "./server.js", "../server.js", "--root=./data"})
    CAF_CHECK_EQUAL(with(word), "the project");
  for (const auto* word : {"@scope/docs", "/opt/./server.js", "1.2"})
    CAF_CHECK_EQUAL(with(word), "");
  CAF_CHECK_EQUAL(with("./server.js", "/opt"), "");
  CAF_CHECK_EQUAL(apart({.command = "node ./server.js", .share = share_mode::global}, {}, {}, "/b"),
                  "the project");
}

CAF_TEST(a relay that names another store is refused but one with a stripped environment is not ) {
  const auto verdict = [](const std::vector<std::string>& variables) {
    auto hello = troupe::daemon::record_header();
    hello.add("ask", "attach");
    for (const auto& variable : variables) hello.add("env", variable);
    return troupe::daemon::incompatibility(hello, "/personal/troupe/store.db",
                                           {{"HOME", "/me"}, {"XDG_DATA_HOME", "/personal"}});
  };
  CHECK_CONTAINS(verdict({"HOME=/me", "XDG_DATA_HOME=/job"}), "set TROUPE_HOME");
  CHECK_CONTAINS(verdict({"HOME=/other"}), "another store");
  CAF_CHECK_EQUAL(verdict({"HOME=/other", "XDG_DATA_HOME=/personal"}), "");
  CAF_CHECK_EQUAL(verdict({"HOME=/me"}), "");
  CAF_CHECK_EQUAL(verdict({}), "");
}

CAF_TEST(a daemon is given up on only when a ping has had its whole time) {
  using troupe::daemon::control::heartbeat;
  heartbeat watch{30'000};
  CAF_CHECK(watch.check(1000) == heartbeat::step::wait);
  CAF_CHECK(watch.check(6000) == heartbeat::step::ping);
  watch.reset();
  CAF_CHECK(watch.check(31'000) == heartbeat::step::wait);
  CAF_CHECK(watch.check(100'000) == heartbeat::step::ping);
  CAF_CHECK(watch.check(124'999) == heartbeat::step::wait);
  CAF_CHECK(watch.check(125'000) == heartbeat::step::give_up);
}

CAF_TEST(a plain command line is the same server in any file but one with variables is not ) {
  const auto same_in_a_file = [](server_config entry) {
    const auto wrapped = rules::sharing_criteria_of(entry, "/a", {}).digest();
    entry.syntax = troupe::value_syntax::claude_code;
    entry.from_project = true;
    entry.name = "other";
    return rules::sharing_criteria_of(entry, "/a", {}).digest() == wrapped;
  };
  CAF_CHECK(same_in_a_file({.command = "npx", .args = {"-y", "db"}}));
  CAF_CHECK(!same_in_a_file({.command = "npx", .args = {"${DB}"}}));
}

CAF_TEST(browsers and other known stateful servers are per session unless told otherwise) {
  const auto npx = [](const char* package) {
    return server_config{.command = "npx", .args = {package}};
  };
  CAF_CHECK(rules::share_of(npx("@playwright/mcp@latest")) == share_mode::session);
  CAF_CHECK(rules::share_of(npx("@modelcontextprotocol/server-sequential-thinking")) ==
            share_mode::session);
  CAF_CHECK(rules::share_of(npx("@modelcontextprotocol/server-filesystem")) ==
            share_mode::automatic);
  using kind = troupe::protocol::server_state_kind;
  for (const auto& known : {npx("@modelcontextprotocol/server-filesystem"),
                            npx("@modelcontextprotocol/server-memory@latest"),
                            server_config{.command = "uvx", .args = {"mcp-server-git==1.0"}},
                            server_config{.command = "python3", .args = {"-m", "mcp_server_time"}}})
    CAF_CHECK(rules::state_kind_of(known) == kind::stateless);
  for (const auto& other : {npx("@modelcontextprotocol/server-everything"), npx("mcp-server-git"),
                            npx("@modelcontextprotocol/server-memory-plus"),
                            npx("@modelcontextprotocol/server-memory@npm:other"),
                            server_config{.command = "uvx", .args = {"db", "mcp-server-git"}}})
    CAF_CHECK(rules::state_kind_of(other) == kind::stateful);
  auto told = npx("@playwright/mcp");
  told.share = share_mode::project;
  CAF_CHECK(rules::share_of(told) == share_mode::project);
}

CAF_TEST(the manual lists every variable that is left out) {
  const auto manual = rules::read_file(TROUPE_SOURCE_DIR "/docs/daemon.md").value().bytes;
  for (const auto name : rules::marker_variables())
    CHECK_CONTAINS(manual, '`' + std::string{name} + '`');
}

CAF_TEST(the log is rotated and private and holds no control characters) {
  const troupe::test::temp_dir place;
  const auto log = troupe::daemon::open_log(place.path() / "state/daemon.log", 1000).value();
  for (int line = 0; line < 200; ++line)
    log(std::vector<troupe::log_record>{
        {troupe::log_level::info, "db", "line\n\x1b[2J" + std::to_string(line)}});
  std::size_t files = 0;
  for (const auto& file : std::filesystem::directory_iterator{place.path() / "state"}) {
    ++files;
    CAF_CHECK_LESS_OR_EQUAL(file.file_size(), 1000U);
    CAF_CHECK_EQUAL(static_cast<int>(file.status().permissions()), 0600);
  }
  CAF_CHECK_EQUAL(files, 4U);
  CHECK_CONTAINS(place.read("state/daemon.log"), "[2J199\n");
  CAF_CHECK_EQUAL(place.read("state/daemon.log").find('\x1b'), std::string::npos);
}
