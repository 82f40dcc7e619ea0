#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct full_server : stage {
  fake_server& peer = add("peer");

  full_server() {
    peer.capabilities = {{"tools", {{"listChanged", true}}},
                         {"resources", {{"subscribe", true}, {"listChanged", true}}},
                         {"prompts", {{"listChanged", true}}}};
    peer.resources = {{{"uri", "file:///a"}, {"name", "a"}}};
    peer.templates = {{{"uriTemplate", "file:///{x}"}, {"name", "any"}}};
    peer.prompts = {{{"name", "review"}, {"arguments", {{{"name", "code"}, {"required", true}}}}}};
  }

  strings uris_of(const std::string& method) const {
    strings uris;
    for (const auto& request : peer.all(method)) uris.push_back(request["params"]["uri"]);
    return uris;
  }

  void flood(int count) {
    for (int number = 0; number < count; ++number)
      peer.notify("custom/noise", {{"padding", std::string(100'000, 'x')}});
    run();
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(notification_tests, full_server)

CAF_TEST(every notification reaches every listener even if one throws) {
  start();
  strings heard;
  const auto throws =
      host->on_notification([](const notification&) { throw std::runtime_error("x"); });
  const auto listens = host->on_notification([&](const notification& note) {
    heard.push_back(note.server + ' ' + note.method + ' ' + std::string{note.params.text()});
  });
  peer.notify("custom/one", {{"z", 1}, {"a", 2}});
  peer.notify("notifications/message");
  run();
  CAF_CHECK_EQUAL(heard,
                  (strings{R"(peer custom/one {"z":1,"a":2})", "peer notifications/message {}"}));
  CAF_CHECK_EQUAL(peer.unacknowledged, 0U);
}

CAF_TEST(a notification comes after the refresh that it caused) {
  start();
  std::size_t tools_then = 0;
  const auto listens = host->on_notification(
      [&](const notification&) { tools_then = host->main_scope().tools().size(); });
  peer.held = {"tools/list"};
  peer.add_tool("new");
  run();
  CAF_CHECK_EQUAL(tools_then, 0U);
  peer.serve(peer.last("tools/list"));
  run();
  CAF_CHECK_EQUAL(tools_then, 5U);
}

CAF_TEST(the newest hundred are kept for the first listener alone) {
  start();
  for (int number = 0; number < 150; ++number) peer.notify("n/" + std::to_string(number));
  run();
  strings first, second;
  const auto one =
      host->on_notification([&](const notification& note) { first.push_back(note.method); });
  const auto two =
      host->on_notification([&](const notification& note) { second.push_back(note.method); });
  run();
  CAF_CHECK_EQUAL(first.size(), 100U);
  CAF_CHECK_EQUAL(first.at(0), "n/50");
  CAF_CHECK(second.empty());
}

CAF_TEST(a busy listener slows a flood and a stalled one loses its oldest events) {
  start();
  int heard = 0;
  const auto listens = host->on_notification([&](const notification&) { ++heard; });
  hold_callbacks = true;
  flood(20);
  CAF_CHECK_GREATER(peer.unacknowledged, 0U);
  advance(250ms);
  flood(200);
  CAF_CHECK_EQUAL(peer.unacknowledged, 0U);
  hold_callbacks = false;
  run();
  CAF_CHECK(heard > 100 && heard < 220);
  CHECK_CONTAINS(log, "missed " + std::to_string(220 - heard) + " events");
}

CAF_TEST(lists load after connecting without delaying it and a reader can wait for them) {
  peer.held = {"resources/list"};
  start();
  CAF_CHECK_EQUAL(status("peer"), "connected");
  const auto listing = host->resources();
  CAF_CHECK_EQUAL(state(listing), "pending");
  peer.serve(peer.last("resources/list"));
  CAF_CHECK_EQUAL(get(listing)->resources.at(0).uri, "file:///a");
  CAF_CHECK_EQUAL(get(listing)->templates.at(0).uri, "file:///{x}");
  CAF_CHECK(get(host->prompts("peer"))->at(0).arguments.at(0).required);
}

CAF_TEST(a change reloads its list and raises an event) {
  start();
  std::vector<list_kind> changed;
  const auto listens =
      host->on_list_changed([&](const list_change& change) { changed.push_back(change.list); });
  peer.resources.push_back({{"uri", "file:///b"}});
  peer.notify("notifications/resources/list_changed");
  run();
  CAF_CHECK_EQUAL(get(host->resources("peer"))->resources.size(), 2U);
  peer.prompts.clear();
  CAF_CHECK_EQUAL(state(host->refresh(list_kind::prompts)), "ok");
  CAF_CHECK(changed == (std::vector{list_kind::resources, list_kind::prompts}));
}

CAF_TEST(a failed template list keeps the resources and is retried alone) {
  peer.on["resources/templates/list"] = [this](const json& request) { peer.fail(request, -32603); };
  start();
  CAF_CHECK_EQUAL(get(host->resources("peer"))->resources.size(), 1U);
  peer.on.clear();
  CAF_CHECK_EQUAL(get(host->resources("peer"))->templates.size(), 1U);
  CAF_CHECK_EQUAL(peer.count("resources/list"), 1U);
}

CAF_TEST(subscriptions follow the list and survive a reconnect) {
  start();
  CAF_CHECK_EQUAL(peer.count("resources/subscribe"), 0U);
  strings updated;
  const auto listens = host->on_resource_updated(
      [&](const resource_update& update) { updated.push_back(update.uri); });
  get(host->set_resource_notifications(true));
  peer.resources = {{{"uri", "file:///b"}}};
  peer.notify("notifications/resources/list_changed");
  run();
  CAF_CHECK_EQUAL(uris_of("resources/unsubscribe"), strings{"file:///a"});
  peer.crash();
  run();
  CAF_CHECK_EQUAL(uris_of("resources/subscribe"), (strings{"file:///a", "file:///b", "file:///b"}));
  CAF_CHECK_EQUAL(get(host->describe("peer"))->subscriptions, strings{"file:///b"});
  for (const auto* uri : {"file:///a", "file:///b"})
    peer.notify("notifications/resources/updated", {{"uri", uri}});
  run();
  CAF_CHECK_EQUAL(updated, strings{"file:///b"});
}

CAF_TEST(turning subscriptions off undoes one that is still in flight) {
  setup.settings.resource_notifications = true;
  peer.held = {"resources/subscribe"};
  start();
  get(host->set_resource_notifications(false));
  CAF_CHECK_EQUAL(peer.count("resources/unsubscribe"), 0U);
  peer.serve(peer.last("resources/subscribe"));
  run();
  CAF_CHECK_EQUAL(uris_of("resources/unsubscribe"), strings{"file:///a"});
}

CAF_TEST(a modern server is subscribed to by listening) {
  peer.modern = true;
  setup.settings.resource_notifications = true;
  start();
  const auto with_resources = peer.last("subscriptions/listen");
  CAF_CHECK(with_resources["params"]["notifications"]["resourceSubscriptions"] ==
            json::array({"file:///a"}));
  get(host->set_resource_notifications(false));
  CAF_CHECK(peer.last("notifications/cancelled")["params"]["requestId"] == with_resources["id"]);
  CAF_CHECK(!peer.last("subscriptions/listen")["params"]["notifications"].contains(
      "resourceSubscriptions"));
}

CAF_TEST(a host can read and get prompts and complete arguments) {
  for (const auto* method : {"resources/read", "prompts/get", "completion/complete"})
    peer.on[method] = [this](const json& request) {
      auto params = request["params"];
      params.erase("_meta");
      peer.reply(request, params);
    };
  start();
  CAF_CHECK(get(host->read("peer", "file:///a"))->text() == R"({"uri":"file:///a"})");
  CAF_CHECK(get(host->get_prompt("peer", "review", {{"code", "x"}}))->text() ==
            R"({"name":"review","arguments":{"code":"x"}})");
  CAF_CHECK(
      get(host->complete({.server = "peer", .prompt = "review", .argument = "code", .typed = "a"}))
          ->text() ==
      R"({"ref":{"type":"ref/prompt","name":"review"},"argument":{"name":"code","value":"a"}})");
}

CAF_TEST(a late prompt listener hears of loaded prompts and of their removal) {
  start();
  strings heard;
  const auto listens =
      host->on_prompts([&](const std::string& name, const std::vector<prompt>& prompts) {
        heard.push_back(name + ':' + std::to_string(prompts.size()));
      });
  get(host->remove("peer"));
  CAF_CHECK_EQUAL(heard, (strings{"peer:1", "peer:0"}));
}

CAF_TEST(a burst of notices costs each list that they name one load in flight and one after it) {
  start();
  std::multiset<list_kind> changed;
  const auto listens =
      host->on_list_changed([&](const list_change& change) { changed.insert(change.list); });
  peer.templates.push_back({{"uriTemplate", "note://{x}"}});
  peer.prompts.push_back({{"name", "new"}});
  for (int count = 0; count < 20; ++count) {
    peer.notify("notifications/resources/list_changed");
    peer.notify("notifications/prompts/list_changed");
  }
  run();
  for (const auto* method : {"resources/list", "resources/templates/list", "prompts/list"})
    CAF_CHECK_EQUAL(peer.count(method), 3U);
  CAF_CHECK_EQUAL(peer.count("tools/list"), 1U);
  CAF_CHECK(changed == (std::multiset{list_kind::resource_templates, list_kind::prompts}));
  CAF_CHECK_EQUAL(get(host->resources())->templates.size(), 2U);
  CAF_CHECK_EQUAL(get(host->prompts())->size(), 2U);
}

CAF_TEST(lists that fail cost neither the connection nor the lists of another server) {
  auto& broken = add("broken");
  broken.capabilities = peer.capabilities;
  for (const auto* method : {"resources/list", "prompts/list"})
    broken.on[method] = [&](const json& request) { broken.fail(request, -32603); };
  start();
  CAF_CHECK_EQUAL(state(call("broken", "echo")), "ok");
  CAF_CHECK_EQUAL(get(host->resources())->resources.size(), 1U);
  CAF_CHECK_EQUAL(get(host->prompts())->size(), 1U);
  CHECK_CONTAINS(get(host->prompts("broken")).error().message, "prompts/list failed");
}

CAF_TEST(each list can be refreshed for one server or for all) {
  auto& other = add("other");
  other.capabilities = peer.capabilities;
  start();
  for (const auto& [list, method] : {std::pair{list_kind::tools, "tools/list"},
                                     {list_kind::resources, "resources/list"},
                                     {list_kind::resource_templates, "resources/templates/list"},
                                     {list_kind::prompts, "prompts/list"}}) {
    const auto before = peer.count(method);
    CAF_CHECK_EQUAL(state(host->refresh(list, "other")), "ok");
    CAF_CHECK_EQUAL(state(host->refresh(list)), "ok");
    CAF_CHECK_EQUAL(peer.count(method), before + 1);
    CAF_CHECK_EQUAL(other.count(method), before + 2);
  }
}

CAF_TEST(resources and templates and prompts follow cursors and drop duplicates) {
  const auto paginate = [this](const char* method, const char* member, const char* key) {
    peer.on[method] = [this, member, key](const json& request) {
      const json item{{key, request["params"].value("cursor", "first")}};
      peer.reply(request, {{member, {item, {{key, "same"}}}}, {"nextCursor", "second"}});
    };
  };
  paginate("resources/list", "resources", "uri");
  paginate("resources/templates/list", "resourceTemplates", "uriTemplate");
  paginate("prompts/list", "prompts", "name");
  start();
  CAF_CHECK_EQUAL(get(host->resources())->resources.size(), 3U);
  CAF_CHECK_EQUAL(get(host->resources())->templates.size(), 3U);
  CAF_CHECK_EQUAL(get(host->prompts())->size(), 3U);
}

CAF_TEST_FIXTURE_SCOPE_END()
