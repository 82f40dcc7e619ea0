// A host answers an auth challenge with a new entry.

#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct renewing_host : stage {
  fake_server& old = add("peer");
  fake_server& fresh = server("fresh");
  std::vector<std::pair<auth_challenge, responder<server_config>>> asked;

  renewing_host() {
    options.renew_entry = [this](const auth_challenge& seen, const responder<server_config>& give) {
      asked.emplace_back(seen, give);
    };
  }

  void challenge(fake_server& by, const json& request) {
    auto refusal = text_result("log in");
    refusal["isError"] = true;
    refusal["_meta"] = {{"mcp/www_authenticate", "Bearer"}};
    by.reply(request, refusal);
    run();
  }

  pending<tool_result> refused_call() {
    auto sent = call("peer", "write");
    challenge(old, old.last("tools/call"));
    return sent;
  }

  void answer(const std::function<void(server_config&)>& edit = [](auto& to) {
    to.command = "fresh";
  }) {
    auto [seen, give] = asked.at(0);
    edit(seen.entry);
    give(seen.entry);
    run();
  }

  std::string command() { return get(host->describe("peer"))->config.command; }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(renewed_entry_tests, renewing_host)

CAF_TEST(refused calls go to the new entry once while running ones finish with the old) {
  entry("peer").stateless = true;
  start();
  const auto running = call("peer", "read");
  const auto refused_later = call("peer", "read");
  const auto first = refused_call();
  const auto second = refused_call();
  CAF_CHECK_EQUAL(asked.at(0).first.www_authenticate, "Bearer");
  answer();
  CAF_CHECK(asked.at(1).second.withdrawn());
  CAF_REQUIRE_EQUAL(fresh.count("tools/call"), 2U);
  challenge(old, old.all("tools/call")[1]);
  old.reply(old.all("tools/call")[0], text_result("old"));
  CAF_CHECK_EQUAL(get(running)->text(), "old");
  CAF_CHECK_EQUAL(old.connections(), 0);

  const auto resent = fresh.all("tools/call");
  CAF_REQUIRE_EQUAL(resent.size(), 3U);
  fresh.reply(resent[0], text_result("new"));
  challenge(fresh, resent[1]);
  fresh.reply(resent[2], text_result("new"));
  CAF_CHECK_EQUAL(get(first)->text(), "new");
  CAF_CHECK_EQUAL(get(second)->text(), "log in");
  CAF_CHECK_EQUAL(get(refused_later)->text(), "new");
  CAF_CHECK_EQUAL(asked.size(), 2U);
}

CAF_TEST(a refused write has set up no state though a coordinator cannot know that in time) {
  start();
  const auto refused = refused_call();
  answer();
  CAF_CHECK_EQUAL(state_after_delay(refused), cluster ? "state_lost not_sent" : "pending");
  CAF_CHECK_EQUAL(fresh.count("tools/call"), cluster ? 0U : 1U);
}

CAF_TEST(a refused write does not run without the state that earlier ones set up) {
  start();
  CAF_CHECK_EQUAL(state(call("peer", "echo")), "ok");
  const auto refused = refused_call();
  answer();
  CAF_CHECK_EQUAL(state_after_delay(refused), "state_lost not_sent");
  CAF_CHECK_EQUAL(fresh.count("tools/call"), 0U);
}

CAF_TEST(the same entry has the call sent again as after a login) {
  start();
  const auto refused = refused_call();
  answer([](auto&) {});
  CAF_CHECK_EQUAL(old.count("tools/call"), 2U);
  challenge(old, old.last("tools/call"));
  CAF_CHECK_EQUAL(get(refused)->text(), "log in");
}

CAF_TEST(without a usable entry the caller gets the answer of the server which keeps running) {
  start();
  for (const auto& spoil : std::vector<std::function<void(server_config&)>>{
           [](auto& to) { to.command.clear(); }, [](auto& to) { to.name = "other"; },
           [](auto& to) { to.enabled = false; }}) {
    const auto refused = refused_call();
    answer(spoil);
    CAF_CHECK_EQUAL(get(refused)->text(), "log in");
    asked.clear();
  }
  CHECK_CONTAINS(log, "not using the entry from renew_entry: it has another name");
  const auto ignored = refused_call();
  asked.clear();
  CAF_CHECK_EQUAL(get(ignored)->text(), "log in");
  CAF_CHECK_EQUAL(old.launches.size(), 1U);
}

CAF_TEST(a call fails if the new entry does not start) {
  fresh.missing = true;
  start();
  const auto refused = refused_call();
  answer();
  CAF_CHECK_EQUAL(state(refused), "unreachable not_sent");
}

CAF_TEST(the new entry lasts until the one that it replaces changes) {
  start();
  refused_call();
  answer();
  get(host->apply(setup)).value();
  CAF_CHECK_EQUAL(command(), "fresh");
  get(host->remove("peer")).value();
  CAF_CHECK_EQUAL(status("peer"), "removed");
  get(host->connect("peer")).value();
  CAF_CHECK_EQUAL(command(), "fresh");
  entry("peer").enabled = false;
  get(host->apply(setup)).value();
  CAF_CHECK_EQUAL(status("peer"), "disabled");
  CAF_CHECK_EQUAL(command(), "peer");
}

CAF_TEST_FIXTURE_SCOPE_END()
