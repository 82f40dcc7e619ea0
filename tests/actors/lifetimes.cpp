#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct caching_server : stage {
  fake_server& peer = add("peer");
  long lifetime = 60'000;

  caching_server() {
    peer.modern = true;
    peer.capabilities = {{"tools", json::object()}, {"prompts", json::object()}};
    peer.on["tools/list"] = [this](const json& request) { answer(request, "tools", peer.tools); };
    peer.on["prompts/list"] = [this](const json& request) {
      answer(request, "prompts", peer.prompts);
    };
    peer.on["resources/read"] = [this](const json& request) {
      answer(request, "contents", json::array());
    };
  }

  void answer(const json& request, const char* key, const json& items) {
    peer.reply(request, {{key, items}, {"ttlMs", lifetime}, {"cacheScope", "private"}});
  }

  /// How many reads have reached the server after this one.
  std::size_t read(const std::string& uri = "a://1") {
    CAF_CHECK_EQUAL(state(host->read("peer", uri)), "ok");
    return peer.count("resources/read");
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(lifetime_tests, caching_server)

CAF_TEST(a list is loaded again when it is read after its lifetime and never polled) {
  start();
  peer.prompts = {{{"name", "new"}}};
  advance(60s);
  CAF_CHECK_EQUAL(get(host->prompts())->size(), 0U);
  advance(1h);
  CAF_CHECK_EQUAL(peer.count("prompts/list") + peer.count("tools/list"), 2U);
  CAF_CHECK_EQUAL(get(host->prompts())->size(), 1U);
}

CAF_TEST(an unknown tool is looked for in a new list only if the old one is stale) {
  start();
  peer.tools.push_back(tool_named("new"));
  CAF_CHECK_EQUAL(state(call("peer", "new")), "unknown_tool not_sent");
  advance(61s);
  call("peer", "new");
  CAF_CHECK_EQUAL(peer.count("tools/call"), 1U);
}

CAF_TEST(calls keep a tool list without a lifetime fresh at little cost) {
  lifetime = 0;
  start();
  for (int second = 0; second < 100; ++second) {
    advance(1s);
    call("peer", "echo");
  }
  CAF_CHECK_EQUAL(peer.count("tools/list"), 4U);
}

CAF_TEST(a resource is read once in its lifetime unless it may have changed) {
  start();
  CAF_CHECK_EQUAL(read(), 1U);
  advance(59s);
  CAF_CHECK_EQUAL(read(), 1U);
  CAF_CHECK_EQUAL(read("a://2"), 2U);
  advance(1s);
  CAF_CHECK_EQUAL(read(), 3U);
  peer.notify("notifications/resources/updated", {{"uri", "a://1"}});
  run();
  CAF_CHECK_EQUAL(read(), 4U);
  call("peer", "echo");
  CAF_CHECK_EQUAL(read(), 5U);
  peer.crash();
  run();
  CAF_CHECK_EQUAL(read(), 6U);
}

CAF_TEST(a read is not kept without a lifetime or after a question or from a legacy server) {
  start();
  lifetime = -1;
  read();
  CAF_CHECK_EQUAL(read(), 2U);

  lifetime = 60'000;
  peer.on["resources/read"] = [this](const json& request) {
    if (request["params"].contains("requestState")) return answer(request, "contents", {});
    peer.reply(request, {{"resultType", "input_required"}, {"requestState", "s"}});
  };
  read();
  CAF_CHECK_EQUAL(read(), 6U);

  peer.modern = false;
  peer.on["resources/read"] = [this](const json& request) { answer(request, "contents", {}); };
  get(host->reconnect("peer"));
  read();
  CAF_CHECK_EQUAL(read(), 8U);
}

CAF_TEST_FIXTURE_SCOPE_END()
