#include "config/paths.hpp"
#include "tests/config/fixture.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::configuration;
using namespace std::chrono_literals;

CAF_TEST_FIXTURE_SCOPE(discovery, config_fixture)

CAF_TEST(files are read in order of precedence and shadowed entries stay) {
  const strings files{dir.write("home/mcp.json", R"({"s": {"command": "user"}})"),
                      dir.write("project/.mcp.json", R"({"s": {"command": "shared"}})"),
                      dir.write("project/.troupe/mcp.json", R"({"s": {"command": "own"}})")};
  const auto loaded = value_of(discover());
  CAF_REQUIRE_EQUAL(loaded.servers.size(), 3U);
  for (std::size_t index = 0; index < files.size(); ++index) {
    CAF_CHECK_EQUAL(loaded.servers[index].source, files[index]);
    CAF_CHECK_EQUAL(loaded.servers[index].from_project, index > 0);
    CAF_CHECK_EQUAL(loaded.servers[index].syntax == value_syntax::claude_code, index == 1);
  }
  CAF_CHECK((loaded.origin == load_options{project, {}, environment}));
}

CAF_TEST(files that do not exist yet are listed for watching) {
  CAF_CHECK_EQUAL(joined(value_of(discover()).warnings), "");
  CAF_CHECK_EQUAL(value_of(discover()).files, (strings{at("home/mcp.json"), at("project/.mcp.json"),
                                                       at("project/.troupe/mcp.json")}));
}

CAF_TEST(named files replace discovery and are trusted) {
  dir.write("home/mcp.json", "broken");
  const auto loaded =
      value_of(load_file(dir.write("project/.mcp.json", R"({"s": {"command": "a"}})")));
  CAF_REQUIRE_EQUAL(loaded.servers.size(), 1U);
  CAF_CHECK(!loaded.servers[0].from_project);
}

CAF_TEST(the file of the user is not read again as that of a project) {
  environment["TROUPE_HOME"] = at("project/.troupe");
  dir.write("project/.troupe/mcp.json", R"({"s": {"command": "a"}})");
  CAF_CHECK_EQUAL(value_of(discover()).servers.size(), 1U);
}

CAF_TEST(the project must exist) {
  project = at("none");
  CHECK_CONTAINS(failure_of(discover()), "not a folder");
}

CAF_TEST(a broken project file is only a warning while project files are off) {
  dir.write("project/.mcp.json", "{");
  dir.write("project/.troupe/mcp.json", R"({"s": {"command": "a"}})");
  CHECK_CONTAINS(failure_of(discover()), ".mcp.json:1");
  dir.write("home/mcp.json", R"({"enableProjectConfig": false})");
  const auto loaded = value_of(discover());
  CHECK_CONTAINS(joined(loaded.warnings), ".mcp.json:1");
  CAF_CHECK_EQUAL(loaded.servers.size(), 1U);
}

CAF_TEST(a project changes no setting and times only its own entries) {
  dir.write("home/mcp.json", R"({"user": {"command": "a"}})");
  dir.write("project/.troupe/mcp.json", R"({
    "startupTimeoutMs": 1, "toolTimeoutMs": 2, "filters": ["exa"], "limits": {"messageBytes": 1},
    "import": ["cursor"], "engines": {}, "accounts": {}, "nodes": {}, "gateway": {},
    "mcpServers": {"plain": {"command": "a"}, "timed": {"command": "a", "toolTimeoutMs": 3}}})");
  const auto loaded = value_of(discover());
  CAF_CHECK(loaded.settings == settings{});
  for (const std::string key :
       {"filters", "limits", "import", "engines", "accounts", "nodes", "gateway"})
    CHECK_CONTAINS(joined(loaded.warnings), key + " cannot be set by a project's file");
  CAF_CHECK(!loaded.servers.at(0).startup_timeout && !loaded.servers.at(0).tool_timeout);
  CAF_CHECK(loaded.servers.at(1).startup_timeout == 1ms &&
            loaded.servers.at(1).tool_timeout == 2ms);
  CAF_CHECK(loaded.servers.at(2).tool_timeout == 3ms);

  environment["TROUPE_TOOL_TIMEOUT_MS"] = "9";
  const auto overridden = value_of(discover());
  CAF_CHECK(!overridden.servers.at(1).tool_timeout);
  CAF_CHECK(overridden.servers.at(2).tool_timeout == 3ms);
}

CAF_TEST(every setting is read) {
  const auto loaded = value_of(load_text(R"({
    "startupWindowMs": 1, "startupTimeoutMs": 2, "firstLaunchTimeoutMs": 3, "probeTimeoutMs": 4,
    "toolTimeoutMs": 5, "maxToolTimeoutMs": 6, "refreshWaitMs": 7, "shutdownGraceMs": 8,
    "watchDebounceMs": 9, "commandTimeoutMs": 10, "toolCacheLifetimeMs": 11, "connectTimeoutMs": 24,
    "enableProjectConfig": false, "resourceNotifications": true, "filters": ["exa"],
    "reconnect": {"ladderMs": [12, 13], "burstLimit": 14, "burstWindowMs": 15, "retryBaseMs": 25,
                  "retryMaxMs": 26, "trialIntervalMs": 41, "trialGapMs": 42},
    "lingerMs": 43,
    "limits": {"messageBytes": 16, "nestingDepth": 17, "listItems": 18, "listPages": 19,
               "pendingCalls": 20, "queuedBytes": 21, "memoryBytes": 22, "commandOutputBytes": 23,
               "headerBytes": 27}})"));
  const settings expected{.startup_window = 1ms,
                          .startup_timeout = 2ms,
                          .first_launch_timeout = 3ms,
                          .probe_timeout = 4ms,
                          .connect_timeout = 24ms,
                          .tool_timeout = 5ms,
                          .max_tool_timeout = 6ms,
                          .relayed_tool_timeout = 5ms,
                          .refresh_wait = 7ms,
                          .shutdown_grace = 8ms,
                          .watch_debounce = 9ms,
                          .command_timeout = 10ms,
                          .tool_cache_lifetime = 11ms,
                          .linger = 43ms,
                          .project_config = false,
                          .resource_notifications = true,
                          .filters = {"exa"},
                          .reconnect = {{12ms, 13ms}, 25ms, 26ms, 14, 15ms, 41ms, 42ms},
                          .limits = {16, 17, 18, 19, 20, 21, 22, 27, 23}};
  CAF_CHECK(loaded.settings == expected);
}

CAF_TEST(a bad setting fails the file) {
  CHECK_CONTAINS(failure_of(load_text("{\n\"reconnect\": {\"ladderMs\": [1, -1]}}")),
                 ":2: reconnect.ladderMs[1] must be");
  CHECK_CONTAINS(failure_of(load_text(R"({"limits": {"listItems": 0}})")),
                 "limits.listItems must be");
  CHECK_CONTAINS(failure_of(load_text(R"({"filters": ["chrome"]})")), "filters can hold only");
}

CAF_TEST(the environment beats the top level) {
  environment.insert({{"TROUPE_STARTUP_WINDOW_MS", "0"},
                      {"TROUPE_STARTUP_TIMEOUT_MS", "7"},
                      {"TROUPE_TOOL_TIMEOUT_MS", "8"}});
  const auto loaded =
      value_of(load_text(R"({"startupWindowMs": 1, "startupTimeoutMs": 2, "toolTimeoutMs": 3})"))
          .settings;
  CAF_CHECK(loaded.startup_window == 0ms && loaded.startup_timeout == 7ms &&
            loaded.tool_timeout == 8ms);
  for (const auto* bad : {"5s", "-1", "99999999999999999999999"}) {
    environment["TROUPE_TOOL_TIMEOUT_MS"] = bad;
    CHECK_CONTAINS(failure_of(discover()), "TROUPE_TOOL_TIMEOUT_MS must be");
  }
}

CAF_TEST(paths follow the troupe home and then the xdg rules) {
  const auto paths = [](const string_map& variables) {
    return strings{value_of(user_config_path(variables)), value_of(store_path(variables)),
                   value_of(state_dir(variables))};
  };
  CAF_CHECK_EQUAL(paths({{"TROUPE_HOME", "/t/"}, {"XDG_DATA_HOME", "/d"}}),
                  (strings{"/t/mcp.json", "/t/store.db", "/t"}));
  CAF_CHECK_EQUAL(
      paths({{"XDG_CONFIG_HOME", "/c"}, {"XDG_DATA_HOME", "/d"}, {"XDG_STATE_HOME", "/s"}}),
      (strings{"/c/troupe/mcp.json", "/d/troupe/store.db", "/s/troupe"}));
  CAF_CHECK_EQUAL(paths({{"HOME", "/h"}, {"TROUPE_HOME", ""}, {"XDG_CONFIG_HOME", "relative"}}),
                  (strings{"/h/.config/troupe/mcp.json", "/h/.local/share/troupe/store.db",
                           "/h/.local/state/troupe"}));
  CHECK_CONTAINS(failure_of(store_path({})), "HOME");
  environment.clear();
  CAF_CHECK_EQUAL(value_of(discover()).files.size(), 2U);
}

CAF_TEST_FIXTURE_SCOPE_END()
