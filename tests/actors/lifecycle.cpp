#include "tests/actors/stage.hpp"
#include "tests/support/temp_dir.hpp"

using namespace troupe;
using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(lifecycle_tests, stage)

CAF_TEST(a bad entry or a failure or a hang costs only its own server) {
  add("hangs").held = {"server/discover", "initialize"};
  add("missing").missing = true;
  add("wrong");
  entry("wrong").command.clear();
  add("works");
  start();
  CAF_CHECK_EQUAL(server("hangs").launches, server("works").launches);
  CAF_CHECK_EQUAL(get(call("works", "echo"))->text(), "hi");
  CAF_CHECK_EQUAL(status("hangs"), "connecting");
  CAF_CHECK_EQUAL(state(call("missing", "echo")), "unreachable not_sent");
  CAF_CHECK_EQUAL(state(call("wrong", "echo")), "config not_sent");
}

CAF_TEST(start up returns after the window and late servers announce their tools) {
  add("quick");
  auto& late = add("late");
  late.held = {"initialize"};
  start();
  int changes = 0;
  const auto listening = host->on_tools_changed([&] { ++changes; });
  const auto started = host->wait_started();
  advance(249ms);
  CAF_CHECK_EQUAL(state(started), "pending");
  advance(1ms);
  CAF_CHECK_EQUAL(get(started)->connected, strings{"quick"});
  CAF_CHECK_EQUAL(get(started)->pending, strings{"late"});
  late.serve(late.last("initialize"));
  CAF_CHECK_EQUAL(tools(host->main_scope()).size(), 8U);
  CAF_CHECK_EQUAL(changes, 1);
}

CAF_TEST(start up returns as soon as all have settled and a window of zero waits for that) {
  setup.settings.startup_window = 0ms;
  add("missing").missing = true;
  auto& late = add("late");
  late.held = {"initialize"};
  start();
  const auto started = host->wait_started();
  advance(10s);
  CAF_CHECK_EQUAL(state(started), "pending");
  late.serve(late.last("initialize"));
  CAF_CHECK_EQUAL(get(started)->failed, strings{"missing"});
  CAF_CHECK_EQUAL(get(started)->duration.count(), 10'000);
}

CAF_TEST(a barrier has a deadline and can be cancelled or limited to one server) {
  add("quick");
  add("hangs").held = {"initialize"};
  start();
  CAF_CHECK_EQUAL(get(host->wait_ready({.server = "quick"}))->connected, strings{"quick"});
  CAF_CHECK_EQUAL(state(host->wait_ready({.server = "qiuck"})), "unknown_server not_sent");
  const auto by_default = host->wait_ready();
  const auto endless = host->wait_ready({.timeout = 0ms});
  advance(29'999ms);
  CAF_CHECK_EQUAL(state(by_default), "pending");
  advance(1ms);
  CAF_CHECK_EQUAL(get(by_default)->pending, strings{"hangs"});
  advance(1min);
  CAF_CHECK_EQUAL(state(endless), "pending");
  endless.cancel();
  CAF_CHECK(get(endless).error().code == errc::cancelled);
}

CAF_TEST(a barrier covers the reconnects after a start up timeout) {
  auto& slow = add("slow");
  slow.held = {"initialize"};
  entry("slow").startup_timeout = 1s;
  start();
  const auto through_retries = host->wait_ready({.timeout = 0ms});
  const auto first_attempt = host->wait_ready({.wait_for_retries = false});
  advance(1s);
  CAF_CHECK_EQUAL(get(first_attempt)->pending, strings{"slow"});
  CAF_CHECK_EQUAL(state(through_retries), "pending");
  slow.serve(slow.last("initialize"));
  CAF_CHECK_EQUAL(get(through_retries)->connected, strings{"slow"});
}

CAF_TEST(a barrier returns after the tool change callbacks but not after its deadline) {
  auto& late = add("late");
  late.held = {"initialize"};
  start();
  const auto listening = host->on_tools_changed([] {});
  const auto patient = host->wait_ready();
  const auto hasty = host->wait_ready({.timeout = 1s});
  hold_callbacks = true;
  late.serve(late.last("initialize"));
  advance(1s);
  CAF_CHECK_EQUAL(state(hasty), "ok");
  CAF_CHECK_EQUAL(state(patient), "pending");
  hold_callbacks = false;
  CAF_CHECK_EQUAL(state(patient), "ok");
}

CAF_TEST(the start up timeout covers the first tool list and releases those who wait) {
  auto& slow = add("slow");
  slow.held = {"tools/list"};
  setup.settings.startup_timeout = 5s;
  start();
  const auto waiting = call("slow", "echo");
  const auto connecting = host->connect("slow");
  advance(4999ms);
  CAF_CHECK_EQUAL(state(waiting), "pending");
  advance(1ms);
  CAF_CHECK_EQUAL(state(waiting), "timeout not_sent");
  CHECK_CONTAINS(get(connecting).error().message, "5 s waiting for its tool list");
  CAF_CHECK_EQUAL(slow.launches, (std::vector<long>{0, 5000}));
  CAF_CHECK_EQUAL(slow.connections(), 1);
  CAF_CHECK_EQUAL(statuses["slow"], (strings{"connecting", "reconnecting"}));
}

CAF_TEST(without a configured timeout a first launch gets five minutes) {
  auto& downloads = add("downloads");
  auto& hangs = add("hangs");
  downloads.held = hangs.held = {"initialize"};
  start();
  const auto waiting = call("hangs", "echo");
  advance(30s);
  CAF_CHECK_EQUAL(state(waiting), "timeout not_sent");
  CAF_CHECK_EQUAL(status("downloads"), "reconnecting");
  advance(4min);
  downloads.serve(downloads.last("initialize"));
  CAF_CHECK_EQUAL(status("downloads"), "connected");
  advance(70s);
  CAF_CHECK_EQUAL(downloads.launches.size(), 1U);
  CAF_CHECK_EQUAL(hangs.launches, (std::vector<long>{0, 300'000, 330'500}));
}

CAF_TEST(any other first failure is final until somebody asks again) {
  auto& flaky = add("flaky");
  flaky.missing = true;
  start();
  advance(1h);
  CAF_CHECK_EQUAL(flaky.launches.size(), 1U);
  CAF_CHECK_EQUAL(state(host->connect("flaky")), "unreachable not_sent");
  CAF_CHECK_EQUAL(state(host->reconnect("flaky")), "unreachable not_sent");
  flaky.missing = false;
  CAF_CHECK_EQUAL(state(call("flaky", "echo")), "ok");
  CAF_CHECK_EQUAL(flaky.launches.size(), 4U);
}

CAF_TEST(an equal entry leaves a server alone and a changed one replaces it) {
  auto& live = add("live");
  add("connecting").held = {"initialize"};
  auto& changes = add("changes");
  add("goes");
  start();
  std::ranges::reverse(setup.servers);
  setup.servers.erase(setup.servers.begin());
  entry("changes").args = {"--new"};
  entry("live").source = "/elsewhere.json";
  setup.settings.tool_timeout = 7s;
  add("comes");
  CAF_CHECK_EQUAL(state(host->apply(setup)), "ok");
  CAF_CHECK_EQUAL(state(host->connect(entry("live"))), "ok");
  CAF_CHECK_EQUAL(live.launches.size(), 1U);
  CAF_CHECK_EQUAL(server("connecting").launches.size(), 1U);
  CAF_CHECK_EQUAL(changes.last_launch.args, strings{"--new"});
  CAF_CHECK_EQUAL(changes.connections(), 1);
  CAF_CHECK_EQUAL(statuses["changes"],
                  (strings{"connecting", "connected", "connecting", "connected"}));
  CAF_CHECK_EQUAL(server("goes").connections(), 0);
  CAF_CHECK_EQUAL(status("comes"), "connected");
  const auto slow = call("live", "write");
  advance(7s);
  CAF_CHECK_EQUAL(state(slow), "timeout may_have_run");
}

CAF_TEST(two names for one entry are two servers) {
  auto& twins = add("first");
  setup.servers.push_back(entry("first"));
  setup.servers.back().name = "second";
  start();
  CAF_CHECK_EQUAL(twins.connections(), 2);
}

CAF_TEST(file changes are debounced and a broken file keeps the old set) {
  add("old");
  setup.files = {"/etc/mcp.json"};
  int loads = 0;
  bool broken = true;
  options.load = [&]() -> result<config> {
    ++loads;
    if (broken) return error{errc::config, "mcp.json:3: not JSON"};
    return setup;
  };
  start();
  files_changed();
  advance(150ms);
  files_changed();
  advance(199ms);
  CAF_CHECK_EQUAL(loads, 0);
  advance(1ms);
  CAF_CHECK_EQUAL(loads, 1);
  CHECK_CONTAINS(log, "mcp.json:3: not JSON");
  CAF_CHECK_EQUAL(state(host->reload()), "config not_sent");
  broken = false;
  add("new");
  files_changed();
  advance(200ms);
  CAF_CHECK_EQUAL(status("new"), "connected");
  CAF_CHECK_EQUAL(statuses["old"], (strings{"connecting", "connected"}));
}

CAF_TEST(only a file that changed before its watcher began is read again) {
  for (const bool is_edited : {false, true}) {
    const temp_dir folder;
    const auto file = folder.write("mcp.json", R"({"mcpServers": {"old": {"command": "old"}}})");
    setup = load_config({"/", {file}, setup.environment}).value();
    if (is_edited) folder.write("mcp.json", R"({"mcpServers": {"new": {"command": "new"}}})");
    // A reload would undo this.
    setup.servers.at(0).name = "renamed";
    start();
    advance(200ms);
    CAF_CHECK_EQUAL(get(host->servers()).value().at(0).name, is_edited ? "new" : "renamed");
    stop();
  }
}

CAF_TEST(a file that is missing for a moment stops no server) {
  const temp_dir folder;
  add("s");
  setup.files = {entry("s").source = folder.write("mcp.json", "")};
  options.load = [&]() -> result<config> {
    auto loaded = setup;
    if (!std::filesystem::exists(setup.files.front())) loaded.servers.clear();
    return loaded;
  };
  start();
  for (const bool returns : {true, false}) {
    std::filesystem::remove(setup.files.front());
    files_changed();
    advance(200ms);
    advance(2s);
    CAF_CHECK_EQUAL(status("s"), "connected");
    if (returns) folder.write("mcp.json", "");
    advance(1s);
    CAF_CHECK_EQUAL(statuses["s"].back(), returns ? "connected" : "removed");
  }
  CAF_CHECK_EQUAL(statuses["s"], (strings{"connecting", "connected", "removed"}));
}

CAF_TEST(unknown and removed and disabled servers each have their own error) {
  add("off");
  entry("off").enabled = false;
  auto& gone = add("gone");
  add("forgotten");
  start();
  CAF_CHECK_EQUAL(state(host->remove("gone")), "ok");
  CAF_CHECK_EQUAL(state(host->remove("forgotten", {.tombstone = false})), "ok");
  CAF_CHECK_EQUAL(state(host->apply(setup)), "ok");
  CAF_CHECK_EQUAL(state(host->reconnect("forgotten")), "unknown_server not_sent");
  CAF_CHECK_EQUAL(state(host->reconnect("gone")), "server_removed not_sent");
  CAF_CHECK_EQUAL(state(host->reconnect("off")), "server_disabled not_sent");
  CAF_CHECK_EQUAL(state(call("gone", "echo")), "server_removed not_sent");
  CAF_CHECK_EQUAL(state(call("off", "echo")), "server_disabled not_sent");
  CHECK_CONTAINS(get(call("goen", "echo")).error().message, "did you mean \"gone\"?");
  CAF_CHECK(server("off").launches.empty());
  CAF_CHECK(tools(host->main_scope()).empty());
  CAF_CHECK_EQUAL(gone.connections(), 0);
  CAF_CHECK_EQUAL(state(host->connect("gone")), "ok");
  CAF_CHECK_EQUAL(statuses["gone"],
                  (strings{"connecting", "connected", "removed", "connecting", "connected"}));
}

CAF_TEST(disconnecting aborts a handshake without reporting a failure) {
  auto& slow = add("slow");
  slow.held = {"initialize"};
  start();
  const auto waiting = call("slow", "echo");
  const auto connecting = host->connect("slow");
  CAF_CHECK_EQUAL(state(host->disconnect("slow")), "ok");
  CAF_CHECK_EQUAL(state(waiting), "cancelled not_sent");
  CAF_CHECK_EQUAL(state(connecting), "cancelled not_sent");
  CAF_CHECK_EQUAL(slow.connections(), 0);
  slow.serve(slow.last("initialize"));
  slow.crash();
  advance(1h);
  CAF_CHECK_EQUAL(statuses["slow"], (strings{"connecting", "idle"}));
  slow.held.clear();
  CAF_CHECK_EQUAL(state(call("slow", "echo")), "ok");
}

CAF_TEST(a superseded attempt changes nothing) {
  auto& peer = add("peer");
  start();
  const auto old = peer.handlers;
  CAF_CHECK_EQUAL(state(host->reconnect("peer")), "ok");
  const auto running = call("peer", "write");
  const auto current = std::exchange(peer.handlers, old);
  peer.reply(peer.last("tools/call"), text_result("from the old process"));
  peer.crash();
  CAF_CHECK_EQUAL(state(running), "pending");
  peer.handlers = current;
  peer.reply(peer.last("tools/call"), text_result("right"));
  CAF_CHECK_EQUAL(get(running)->text(), "right");
  CAF_CHECK_EQUAL(peer.launches.size(), 2U);
}

CAF_TEST(shutdown answers every pending call and can be repeated) {
  add("busy");
  add("slow").held = {"initialize"};
  start();
  const auto running = call("busy", "write");
  const auto waiting = call("slow", "echo");
  const auto barrier = host->wait_ready({.timeout = 0ms});
  const auto first = host->shutdown();
  const auto too_late = host->main_scope().call(tool_id{"busy", "write"}, {});
  CAF_CHECK_EQUAL(state(host->shutdown()), "ok");
  CAF_CHECK_EQUAL(state(first), "ok");
  CAF_CHECK_EQUAL(state(running), "cancelled may_have_run");
  CAF_CHECK_EQUAL(state(waiting), "cancelled not_sent");
  CAF_CHECK_EQUAL(state(barrier), "cancelled not_sent");
  CAF_CHECK(get(too_late).error().code == errc::cancelled);
  CAF_CHECK_EQUAL(state(call("busy", "echo")), "cancelled not_sent");
  CAF_CHECK_EQUAL(state(host->open_scope("late").call("x", {})), "cancelled not_sent");
  CAF_CHECK_EQUAL(server("busy").connections() + server("slow").connections(), 0);
  CAF_CHECK_EQUAL(statuses["slow"], strings{"connecting"});
}

CAF_TEST(a failure names its cause and file and the end of stderr) {
  auto& broken = add("broken");
  broken.exits_at_start = true;
  broken.stderr_text = "FIRST" + std::string(5000, '.') + "\x1b[2Jno module named x";
  start();
  const auto message = info("broken").error.value().message;
  CHECK_CONTAINS(message, "server \"broken\": exited with status 1");
  CHECK_CONTAINS(message, "/etc/mcp.json");
  CHECK_CONTAINS(message, "\\x1b[2Jno module named x");
  CAF_CHECK_EQUAL(message.find("FIRST"), std::string::npos);
  CAF_CHECK_EQUAL(statuses["broken"], (strings{"connecting", "failed"}));
}

CAF_TEST(a deferred start runs only what is needed) {
  add("needed");
  add("other");
  options.autostart = false;
  start();
  CAF_CHECK_EQUAL(state(host->wait_ready()), "ok");
  CAF_CHECK_EQUAL(state(host->main_scope().call("mcp__needed__echo", {})), "ok");
  CAF_CHECK_EQUAL(status("other"), "idle");
  host->start();
  CAF_CHECK_EQUAL(get(host->wait_ready())->connected, (strings{"needed", "other"}));
}

CAF_TEST(no timer is left a moment after the last call) {
  add("legacy");
  add("modern").modern = true;
  start();
  get(host->wait_ready());
  get(call("legacy", "echo", {.timeout = 1min}));
  get(call("modern", "echo"));
  advance(100ms);
  CAF_CHECK(!has_timers());
}

CAF_TEST(the deadline of a barrier runs during a discovery) {
  start();
  hold_blocking_work = true;
  host->apply(setup);
  const auto barrier = host->wait_ready({.timeout = 1s});
  advance(999ms);
  CAF_CHECK_EQUAL(state(barrier), "pending");
  advance(1ms);
  CAF_CHECK_EQUAL(state(barrier), "ok");
}

CAF_TEST_FIXTURE_SCOPE_END()
