// What a host can own: the tool cache, launches, and the news of its servers and its configuration.

#include <filesystem>

#include "services/daemon/runtime_access.hpp"
#include "tests/actors/stage.hpp"
#include "tests/support/memory_store.hpp"
#include "tests/support/temp_dir.hpp"
#include "transports/store/database.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct owning_host : temp_dir, stage {
  fake_server& peer = add("peer");
  std::shared_ptr<memory_store> cache = std::make_shared<memory_store>();

  /// How many tools another run offers while the server does not answer.
  std::size_t cached_next_time() {
    stop();
    peer.held = {"initialize"};
    start();
    return tools(host->main_scope()).size();
  }

  /// Each as its name, status and number of tools.
  std::string snapshot() const {
    std::string all;
    for (const auto& info : host->statuses())
      all += info.name + ' ' + std::string{to_string(info.status)} + ' ' +
             std::to_string(info.tool_count) + ';';
    return all;
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(host_hook_tests, owning_host)

CAF_TEST(the tool cache of the host takes the tools and the store keeps the log) {
  options.tool_cache = cache;
  options.store = path() / "store.db";
  peer.stderr_text = "hello from stderr";
  start();
  CAF_CHECK_EQUAL(cached_next_time(), 4U);
  peer.stderr_text.clear();
  CHECK_CONTAINS(get(host->logs("peer")).value(), "hello from stderr");
  stop();
  CAF_CHECK(transports::database{path() / "store.db"}
                .run("SELECT field FROM server_memory WHERE field != 'log'")
                .empty());
}

CAF_TEST(a tool cache works without a store and its old or damaged values are ignored) {
  options.tool_cache = cache;
  start();
  CAF_CHECK_EQUAL(cached_next_time(), 4U);
  CAF_REQUIRE_EQUAL(cache->all().size(), 1U);
  const auto [key, value] = *cache->all().begin();
  auto aged = json::parse(value);
  aged["tools"]["savedAt"] = aged["tools"]["savedAt"].get<long>() - milliseconds{31 * 24h}.count();
  for (const auto& bad : strings{aged.dump(), "\xff{", "[1]", R"({"tools":7})"}) {
    cache->set(key, bad).value();
    CAF_CHECK_EQUAL(cached_next_time(), 0U);
  }
}

CAF_TEST(a failing tool cache is logged once and stops no server) {
  options.tool_cache = cache;
  cache->throws_on_read = cache->fails_to_write = true;
  start();
  CAF_CHECK_EQUAL(state(call("peer", "echo")), "ok");
  CHECK_CONTAINS(log, "tool_cache could not be read: the keychain is locked");
  CHECK_CONTAINS(log, "tool_cache could not be written: the keychain is full");
  CAF_CHECK_EQUAL(log.find("is locked"), log.rfind("is locked"));
}

CAF_TEST(the launch hook changes each start of a local server and nothing else) {
  auto& sandbox = server("sandbox");
  add_remote("far");
  entry("peer").args = {"--fast"};
  strings seen;
  options.on_launch = [&](process_launch& launch) -> result<void> {
    seen.push_back(launch.server + ' ' + launch.cwd + ' ' + launch.environment["HOME"]);
    launch.args.insert(launch.args.begin(), std::exchange(launch.command, "sandbox"));
    launch.environment = {{"ONLY", "this"}};
    return {};
  };
  start();
  CAF_CHECK_EQUAL(get(host->resolve("peer"))->command, "peer");
  sandbox.crash();
  CAF_CHECK_EQUAL(status("peer"), "connected");
  CAF_CHECK_EQUAL(seen, strings(2, "peer / /nowhere"));
  CAF_CHECK_EQUAL(sandbox.last_launch.args, (strings{"peer", "--fast"}));
  CAF_CHECK(sandbox.last_launch.environment == (string_map{{"ONLY", "this"}}));
  CAF_CHECK(peer.launches.empty());
}

CAF_TEST(a launch that the hook refuses or spoils does not happen) {
  add("thrown");
  add("spoilt");
  options.on_launch = [](process_launch& launch) -> result<void> {
    if (launch.server == "thrown") throw std::runtime_error("no sandbox here");
    if (launch.server == "peer") return error{errc::usage, "not on the list"};
    launch.cwd = "relative";
    return {};
  };
  start();
  auto reasons = get(host->wait_ready())->reasons;
  CHECK_CONTAINS(reasons["peer"].message, "on_launch: not on the list");
  CHECK_CONTAINS(reasons["thrown"].message, "no sandbox here");
  CHECK_CONTAINS(reasons["spoilt"].message, "absolute cwd");
  CAF_CHECK_EQUAL(state(call("peer", "echo")), "denied not_sent");
  for (const auto* name : {"peer", "thrown", "spoilt"}) CAF_CHECK(server(name).launches.empty());
}

CAF_TEST(tenants get the launch hook of their owner and subscribe to the copy that they use) {
  options.on_launch = [](process_launch& launch) -> result<void> {
    launch.args = {"wrapped"};
    return {};
  };
  peer.capabilities["resources"] = {{"subscribe", true}};
  auto servers = std::exchange(setup.servers, {});
  start();
  setup.servers = std::move(servers);
  auto tenant = services::open_tenant_host(*host, {1, "1"}, setup, options);
  int updates = 0;
  auto handle =
      tenant.subscribe("peer", "a:1", [&](const auto& news) { updates += news.has_value(); });
  run();
  peer.notify("notifications/resources/updated", {{"uri", "a:1"}});
  CAF_CHECK_EQUAL(state(tenant.request("peer", "prompts/list")), "ok");
  CAF_CHECK_EQUAL(updates, 1);
  CAF_CHECK_EQUAL(peer.last_launch.args, strings{"wrapped"});
  CAF_CHECK(tenant.statuses().at(0).status == server_status::connected);
  handle.reset();
  run();
  get(tenant.shutdown()).value();
}

CAF_TEST(a tenant keeps the copy whose entry the host renews and none of its calls hangs) {
  entry("peer").share = share_mode::global;
  options.renew_entry = [](auth_challenge seen, const responder<server_config>& give) {
    seen.entry.command = "fresh";
    give(seen.entry);
  };
  start();
  auto tenant = services::open_tenant_host(*host, {1, "1"}, setup, options);
  const auto theirs = tenant.main_scope().call(tool_id{"peer", "write"}, json::object());
  run();
  const auto mine = call("peer", "write");
  CAF_REQUIRE_EQUAL(peer.launches.size(), 1U);
  const json challenge{{"isError", true}, {"_meta", {{"mcp/www_authenticate", "Bearer"}}}};
  for (const std::size_t number : {1U, 0U, 2U}) {
    peer.reply(peer.all("tools/call").at(number), challenge);
    run();
  }
  CAF_CHECK(get(theirs)->is_error());
  auto& fresh = server("fresh");
  CAF_CHECK_EQUAL(fresh.count("tools/call"), 1U);
  fresh.reply(fresh.last("tools/call"), text_result("done"));
  CAF_CHECK_EQUAL(get(mine)->text(), "done");
  get(tenant.shutdown()).value();
}

CAF_TEST(a ready report says why each server is not connected) {
  add("gone").missing = true;
  add("slow").held = {"initialize"};
  add("strange");
  entry("strange").from_project = true;
  setup.settings.startup_timeout = 1s;
  start();
  advance(1s);
  const auto waiting = host->wait_ready({.timeout = 1ms});
  advance(1ms);
  auto report = get(waiting).value();
  CAF_CHECK_EQUAL(report.pending, strings{"slow"});
  CAF_CHECK_EQUAL(report.reasons.size(), 3U);
  CHECK_CONTAINS(report.reasons["gone"].message, "could not be started");
  CAF_CHECK(report.reasons["slow"].code == errc::timeout);
  CAF_CHECK(report.reasons["strange"].code == errc::untrusted);
}

CAF_TEST(a callback reads statuses that are as new as its event) {
  add("off");
  entry("off").enabled = false;
  start();
  strings seen;
  const auto listens = host->on_tools_changed([&] { seen.push_back(snapshot()); });
  peer.add_tool("more");
  run();
  CAF_CHECK_EQUAL(seen, strings{"off disabled 0;peer connected 5;"});
  peer.held = {"initialize"};
  const auto watches = host->on_status([&](const server_info&) { seen.push_back(snapshot()); });
  peer.crash();
  run();
  CAF_CHECK_EQUAL(seen.back(), "off disabled 0;peer reconnecting 5;");
  CAF_CHECK(host->statuses() == get(host->servers()).value());
  get(host->remove("off", {.tombstone = false})).value();
  get(host->disconnect("peer")).value();
  CAF_CHECK_EQUAL(snapshot(), "peer idle 0;");
  host->shutdown();
  run();
  CAF_CHECK_EQUAL(snapshot(), "");
}

CAF_TEST(the host hears when its files break and when they are mended) {
  bool broken = true;
  setup.files = {entry("peer").source = write("mcp.json", "")};
  options.load = [&]() -> result<config> {
    if (broken) return error{errc::config, "mcp.json:3: not JSON"};
    auto loaded = setup;
    if (!std::filesystem::exists(setup.files.front())) loaded.servers.clear();
    return loaded;
  };
  start();
  strings heard;
  const auto listens = host->on_reload(
      [&](const result<void>& done) { heard.push_back(done ? "ok" : done.error().message); });
  files_changed();
  advance(200ms);
  get(host->reload());
  broken = false;
  // A file that an editor has removed for a moment is not broken.
  std::filesystem::remove(setup.files.front());
  files_changed();
  advance(1s);
  write("mcp.json", "");
  advance(3s);
  CAF_CHECK_EQUAL(heard, (strings{"mcp.json:3: not JSON", "mcp.json:3: not JSON", "ok"}));
  CAF_CHECK_EQUAL(statuses["peer"], (strings{"connecting", "connected"}));
}

CAF_TEST_FIXTURE_SCOPE_END()
