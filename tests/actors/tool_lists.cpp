#include "tests/actors/stage.hpp"
#include "tests/support/temp_dir.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct listing_server : stage {
  fake_server& peer = add("peer");

  strings listed() { return tools(host->main_scope()); }

  /// Serves `pages` by cursor; the first has none.
  void paginate(const std::map<std::string, json>& pages) {
    peer.on["tools/list"] = [this, pages](const json& request) {
      peer.reply(request, pages.at(request["params"].value("cursor", "first")));
    };
  }

  static json page(const strings& names, const json& next) {
    auto definitions = json::array();
    for (const auto& name : names) definitions.push_back(tool_named(name));
    return {{"tools", definitions}, {"nextCursor", next}};
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(tool_list_tests, listing_server)

CAF_TEST(tools and instructions are the same in any connection order) {
  std::vector<std::vector<tool>> seen;
  auto& upper = add("Zed");
  auto& quiet = add("quiet");
  peer.instructions = "from peer";
  upper.instructions = "from Zed";
  quiet.instructions = "left out";
  entry("quiet").instructions = false;
  for (auto* last : {&peer, &upper}) {
    last->held = {"tools/list"};
    start();
    std::ranges::reverse(last->tools);
    last->serve(last->last("tools/list"));
    run();
    last->held.clear();
    seen.push_back(host->main_scope().tools());
    CAF_CHECK(host->main_scope().instructions() ==
              (std::vector<server_instructions>{{"Zed", "from Zed"}, {"peer", "from peer"}}));
    stop();
  }
  CAF_CHECK(seen[0] == seen[1]);
  CAF_CHECK(std::ranges::is_sorted(seen[0], {}, &tool::name));
  CAF_CHECK_EQUAL(seen[0].at(0).name, "mcp__Zed__echo");
}

CAF_TEST(colliding tools each reach their own server) {
  add("a").tools = {tool_named("b__c")};
  add("a__b").tools = {tool_named("c")};
  start();
  for (const auto& offered : host->main_scope().tools())
    if (offered.server != "peer") host->main_scope().call(offered.name, {});
  run();
  CAF_CHECK(server("a").last("tools/call")["params"]["name"] == "b__c");
  CAF_CHECK(server("a__b").last("tools/call")["params"]["name"] == "c");
}

CAF_TEST(filters apply to listing and calling and counting) {
  entry("peer").enabled_tools = {{"echo", "write"}};
  entry("peer").disabled_tools = {"write"};
  add("none");
  entry("none").enabled_tools = strings{};
  start();
  CAF_CHECK_EQUAL(listed(), strings{"echo"});
  CAF_CHECK_EQUAL(info("peer").tool_count, 1U);
  CAF_CHECK_EQUAL(state(call("peer", "write")), "unknown_tool not_sent");
  CAF_CHECK_EQUAL(state(call("none", "echo")), "unknown_tool not_sent");
  CAF_CHECK_EQUAL(get(host->describe("peer"))->raw_tools.size(), 4U);
}

CAF_TEST(a tool with an unusable schema is dropped with a warning) {
  peer.tools = {{{"name", "bad"}, {"inputSchema", {{"type", "string"}}}}, 7, tool_named("good")};
  start();
  CAF_CHECK_EQUAL(listed(), strings{"good"});
  CHECK_CONTAINS(log, "dropped the tool \"bad\"");
  CAF_CHECK_EQUAL(get(host->describe("peer"))->raw_tools.size(), 3U);
}

CAF_TEST(lists follow cursors and stop at a repeated one and drop duplicates) {
  paginate({{"first", page({"a", "b"}, "")}, {"", page({"b", "c"}, "x")}, {"x", page({"d"}, "")}});
  start();
  CAF_CHECK_EQUAL(listed(), (strings{"a", "b", "c", "d"}));
  CAF_CHECK_EQUAL(peer.count("tools/list"), 3U);
}

CAF_TEST(too many tools or pages fail with the name of the limit) {
  setup.settings.limits.list_items = 3;
  setup.settings.limits.list_pages = 2;
  paginate({{"first", page({"a", "b"}, "x")}, {"x", page({"c"}, nullptr)}});
  start();
  CAF_CHECK_EQUAL(listed().size(), 3U);
  paginate({{"first", page({"a", "b", "c", "d"}, nullptr)}});
  CHECK_CONTAINS(get(host->refresh(list_kind::tools)).error().message, "limit of 3 items");
  paginate({{"first", page({}, "x")}, {"x", page({}, "y")}});
  CHECK_CONTAINS(get(host->refresh(list_kind::tools)).error().message, "limit of 2 pages");
}

CAF_TEST(a burst of changes costs one list in flight and one after it even if the first fails) {
  start();
  peer.held = {"tools/list"};
  for (int count = 0; count < 20; ++count) peer.add_tool("new" + std::to_string(count));
  run();
  CAF_CHECK_EQUAL(peer.count("tools/list"), 2U);
  peer.fail(peer.last("tools/list"), -32603);
  CAF_CHECK_EQUAL(listed().size(), 4U);
  peer.serve(peer.last("tools/list"));
  CAF_CHECK_EQUAL(listed().size(), 24U);
  CAF_CHECK_EQUAL(peer.count("tools/list"), 3U);
}

CAF_TEST(a refresh that fails or hangs keeps the old tools and blocks no later one) {
  start();
  peer.held = {"tools/list"};
  peer.add_tool("new");
  run();
  peer.fail(peer.last("tools/list"), -32601);
  CAF_CHECK_EQUAL(listed().size(), 4U);
  peer.add_tool("newer");
  run();
  peer.add_tool("newest");
  peer.held.clear();
  advance(60s);
  CAF_CHECK_EQUAL(listed().size(), 7U);
}

CAF_TEST(a modern server is listened to again after either kind of ending) {
  peer.modern = true;
  start();
  CAF_CHECK(peer.last("subscriptions/listen")["params"]["notifications"] ==
            json({{"toolsListChanged", true}}));
  peer.reply(peer.last("subscriptions/listen"), {{"resultType", "complete"}});
  peer.tools.push_back(tool_named("missed"));
  advance(500ms);
  CAF_CHECK(contains(listed(), "missed"));
  peer.notify("notifications/cancelled", {{"requestId", peer.last("subscriptions/listen")["id"]}});
  advance(1s);
  CAF_CHECK_EQUAL(peer.count("subscriptions/listen"), 3U);
}

CAF_TEST(tool change callbacks coalesce into one trailing call) {
  start();
  std::vector<std::size_t> seen;
  const auto listening =
      host->on_tools_changed([&] { seen.push_back(host->main_scope().tools().size()); });
  hold_callbacks = true;
  for (int count = 0; count < 10; ++count) {
    peer.add_tool("new" + std::to_string(count));
    run();
  }
  hold_callbacks = false;
  run();
  CAF_CHECK_EQUAL(seen, (std::vector<std::size_t>{14, 14}));
}

CAF_TEST(cached tools are offered while the server connects and calls to them wait) {
  const temp_dir home;
  options.store = home.path() / "store.db";
  start();
  stop();
  peer.held = {"initialize"};
  start();
  CAF_CHECK_EQUAL(listed().size(), 4U);
  CAF_CHECK(info("peer").tools_cached);
  CAF_CHECK_EQUAL(state(host->wait_ready({.accept_cached = true})), "ok");
  const auto waiting = host->main_scope().call("mcp__peer__echo", {});
  advance(5s);
  CAF_CHECK_EQUAL(state(waiting), "pending");
  peer.serve(peer.last("initialize"));
  CAF_CHECK_EQUAL(state(waiting), "ok");
  CAF_CHECK(!info("peer").tools_cached);
  CAF_CHECK_EQUAL(peer.count("server/discover"), 1U);
  stop();
  entry("peer").args = {"--other"};
  start();
  CAF_CHECK(listed().empty());
  stop();
}

CAF_TEST(a lazy server stays idle until its first call only if its tools are cached) {
  const temp_dir home;
  options.store = home.path() / "store.db";
  entry("peer").lazy = true;
  start();
  CAF_CHECK_EQUAL(status("peer"), "connected");
  stop();
  start();
  CAF_CHECK_EQUAL(state(host->wait_ready()), "ok");
  CAF_CHECK_EQUAL(status("peer"), "idle");
  CAF_CHECK_EQUAL(listed().size(), 4U);
  CAF_CHECK_EQUAL(state(call("peer", "echo")), "ok");
  stop();
}

CAF_TEST(an unreadable store is reported and servers still run) {
  const temp_dir home;
  const std::string rubbish(4096, 'x');
  options.store = home.write("store.db", rubbish);
  start();
  CAF_CHECK_EQUAL(state(call("peer", "echo")), "ok");
  CHECK_CONTAINS(log, "store.db cannot be used");
  stop();
  CAF_CHECK(home.read("store.db") == rubbish);
}

CAF_TEST_FIXTURE_SCOPE_END()
