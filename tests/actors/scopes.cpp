#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct two_scopes : stage {
  fake_server& peer = add("peer");
  const scope a = (start(), host->open_scope("a"));
  const scope b = host->open_scope("b");

  bool sees(const scope& viewer, const std::string& name) { return contains(tools(viewer), name); }

  pending<tool_result> write(const scope& through) {
    auto started = through.call("mcp__peer__write", {});
    run();
    return started;
  }

  void finish_call() { peer.reply(peer.last("tools/call"), text_result("")); }

  void unlock(const scope& through, const std::string& name) {
    const auto running = write(through);
    peer.add_tool(name);
    finish_call();
    get(running);
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(scope_tests, two_scopes)

CAF_TEST(a tool added while no call runs is in every scope) {
  const auto before = host->revision();
  peer.add_tool("new");
  CAF_CHECK(sees(a, "new") && sees(b, "new"));
  CAF_CHECK_GREATER(host->revision(), before);
}

CAF_TEST(a tool added during a call is hidden from each scope until its own call ends) {
  const auto running = write(a);
  bool seen_with_result = false;
  running.then([&](const auto&) { seen_with_result = a.tools().size() == 5; });
  peer.add_tool("new");
  CAF_CHECK(!sees(a, "new"));
  finish_call();
  CAF_CHECK(!sees(b, "new"));
  CAF_CHECK(seen_with_result);
  CAF_CHECK_EQUAL(state(b.call("mcp__peer__new", {})), "unknown_tool not_sent");
  CAF_CHECK(b.search("new").empty());
  const auto before = host->revision();
  write(b).cancel();
  CAF_CHECK(sees(b, "new"));
  CAF_CHECK_GREATER(host->revision(), before);
}

CAF_TEST(neither a reconnect nor a restarted actor reveals a hidden tool) {
  unlock(a, "new");
  peer.crash();
  CAF_CHECK(sees(a, "new") && !sees(b, "new"));
  break_server_actor("peer");
  CAF_CHECK(sees(a, "new") && !sees(b, "new"));
  CAF_CHECK_EQUAL(state_after_delay(write(a)), "state_lost not_sent");
  unlock(b, "newer");
  CAF_CHECK(sees(b, "newer") && !sees(a, "newer"));
}

CAF_TEST(a call that ends with its actor still reveals) {
  write(a);
  peer.add_tool("new");
  run();
  break_server_actor("peer");
  CAF_CHECK(sees(a, "new") && !sees(b, "new"));
}

CAF_TEST(a call waits up to two seconds for the refresh that it announced) {
  peer.held = {"tools/list"};
  const auto running = write(a);
  peer.add_tool("new");
  finish_call();
  advance(1999ms);
  CAF_CHECK_EQUAL(state(running), "pending");
  advance(1ms);
  CAF_CHECK_EQUAL(state(running), "ok");
  peer.serve(peer.last("tools/list"));
  CAF_CHECK(sees(a, "new") && !sees(b, "new"));
}

CAF_TEST(a notice after the reply is unprovoked and costs no wait) {
  peer.held = {"tools/list"};
  const auto running = write(a);
  finish_call();
  peer.add_tool("new");
  CAF_CHECK_EQUAL(state(running), "ok");
  peer.serve(peer.last("tools/list"));
  CAF_CHECK(sees(b, "new"));
}

CAF_TEST(only a list requested after the notice hides and if it fails the next one does) {
  peer.held = {"tools/list"};
  peer.add_tool("public");
  run();
  write(a);
  peer.notify("notifications/tools/list_changed");
  peer.serve(peer.last("tools/list"));
  CAF_CHECK(sees(b, "public"));
  peer.fail(peer.last("tools/list"), -32603);
  finish_call();
  run();
  peer.held.clear();
  peer.add_tool("hidden");
  CAF_CHECK(sees(a, "hidden") && !sees(b, "hidden"));
}

CAF_TEST(a new scope starts with the grants of its parent and a reopened one keeps its own) {
  unlock(a, "from_a");
  CAF_CHECK(contains(tools(a.open_child("child")), "from_a"));
  CAF_CHECK(!sees(host->open_scope("fresh"), "from_a"));
  CAF_CHECK(sees(host->open_scope("a"), "from_a"));
  unlock(host->main_scope(), "from_main");
  CAF_CHECK(sees(host->open_scope("fresher"), "from_main"));
  CAF_CHECK(!sees(host->open_scope("b"), "from_main"));
}

CAF_TEST(grants go when the tool or its server does) {
  unlock(a, "new");
  peer.tools.pop_back();
  peer.notify("notifications/tools/list_changed");
  run();
  unlock(b, "new");
  CAF_CHECK(!sees(a, "new"));
  peer.tools.pop_back();
  get(host->remove("peer"));
  get(host->connect("peer"));
  unlock(a, "new");
  CAF_CHECK(!sees(b, "new"));
}

CAF_TEST(deferred tools are callable and searchable but listed only once selected) {
  entry("peer").deferred = true;
  get(host->apply(setup));
  CAF_CHECK(tools(a).empty());
  CAF_CHECK_EQUAL(a.search("PEER ech").size(), 1U);
  CAF_CHECK_EQUAL(state(a.call("mcp__peer__echo", {})), "ok");
  CAF_CHECK_EQUAL(state(a.select({"mcp__peer__read", "mcp__peer__nope"})), "unknown_tool not_sent");
  CAF_CHECK_EQUAL(state(a.select({"mcp__peer__echo"})), "ok");
  CAF_CHECK_EQUAL(tools(a), strings{"echo"});
  CAF_CHECK(tools(b).empty());
}

CAF_TEST(a child can only narrow the limits of its parent) {
  const auto parent =
      host->open_scope("parent", {.allow = {"*__e*", "*__r*", "*write"}, .deny = {"*write"}});
  const auto child = parent.open_child("child", {.allow = {"*"}, .deny = {"*__read"}});
  CAF_CHECK_EQUAL(tools(parent), (strings{"echo", "read"}));
  CAF_CHECK_EQUAL(tools(child), strings{"echo"});
  CAF_CHECK_EQUAL(state(child.call(tool_id{"peer", "write"}, {})), "denied not_sent");
  CAF_CHECK(tools(host->open_scope("child", {.deny = {"*echo"}})).empty());
  CAF_CHECK_EQUAL(state(child.call("mcp__peer__echo", {})), "denied not_sent");
  CAF_CHECK_EQUAL(peer.count("tools/call"), 0U);
}

CAF_TEST(an empty allow list allows nothing and a pattern may leave out the prefix) {
  CAF_CHECK(tools(host->open_scope("none", {.allow = {}})).empty());
  const auto brief =
      host->open_scope("brief", {.allow = {"peer__e*", "peer__read"}, .deny = {"peer__read"}});
  CAF_CHECK_EQUAL(tools(brief), strings{"echo"});
  CAF_CHECK(tools(host->open_scope("other server", {.allow = {"m*"}})).empty());
  CAF_CHECK(tools(host->open_scope("wild", {.deny = {"?eer__*"}})).empty());
}

CAF_TEST(closing a tree cancels the calls of all descendants and of nobody else) {
  const auto child = a.open_child("child");
  const auto grandchild = child.open_child("grandchild");
  const auto lost = grandchild.call("mcp__peer__write", {});
  const auto kept = b.call("mcp__peer__write", {});
  run();
  child.close();
  CAF_CHECK(grandchild.is_open());
  a.close_tree();
  CAF_CHECK_EQUAL(state(lost), "cancelled may_have_run");
  CAF_CHECK_EQUAL(state(kept), "pending");
  CAF_CHECK(!a.is_open() && !grandchild.is_open() && b.is_open());
}

CAF_TEST(every approval hook up the line must agree and time does not decide for it) {
  std::vector<responder<bool>> asked;
  strings by;
  const auto hook = [&](const std::string& name) {
    return [&, name](const approval_request& request, const responder<bool>& answer) {
      by.push_back(name + ':' + request.scope + ':' + request.tool.own_name);
      asked.push_back(answer);
    };
  };
  const auto child = host->open_scope("parent", {.approve = hook("outer")})
                         .open_child("child", {.approve = hook("inner")});
  const auto approved = child.call("mcp__peer__echo", {});
  advance(1h);
  asked.at(0)(true);
  CAF_CHECK_EQUAL(state(approved), "pending");
  asked.at(1)(true);
  CAF_CHECK_EQUAL(state(approved), "ok");
  CAF_CHECK_EQUAL(by, (strings{"outer:child:echo", "inner:child:echo"}));

  const auto refused = write(child);
  asked.at(2)(false);
  CAF_CHECK_EQUAL(state(refused), "denied not_sent");
  const auto ignored = write(child);
  asked.clear();
  CAF_CHECK_EQUAL(state(ignored), "denied not_sent");
  write(child).cancel();
  run();
  CAF_CHECK(asked.at(0).withdrawn());
  CAF_CHECK_EQUAL(peer.count("tools/call"), 1U);
}

CAF_TEST(closing a scope cancels its calls and frees its name) {
  unlock(a, "new");
  const auto running = write(a);
  const auto bystander = write(b);
  a.close();
  CAF_CHECK_EQUAL(state(running), "cancelled may_have_run");
  CAF_CHECK_EQUAL(peer.count("notifications/cancelled"), 1U);
  CAF_CHECK_EQUAL(state(bystander), "pending");
  CAF_CHECK_EQUAL(state(write(a)), "cancelled not_sent");
  CAF_CHECK_EQUAL(state(write(a.open_child("orphan"))), "cancelled not_sent");
  CAF_CHECK(tools(a).empty());
  CAF_CHECK_EQUAL(tools(host->open_scope("a")).size(), 4U);
}

CAF_TEST(a name gives no way out of the limits of a scope) {
  const auto child = a.open_child("child");
  for (const auto* taken : {"main", "b", "a"}) CAF_CHECK(tools(a.open_child(taken)).empty());
  CAF_CHECK(!a.open_child("b").is_open());
  CHECK_CONTAINS(get(a.open_child("b").call("mcp__peer__echo", {})).error().message,
                 "another has its name");
  CAF_CHECK_EQUAL(tools(a.open_child("child")).size(), 4U);
  peer.add_tool("do.it");
  host->open_scope("a", {.deny = {"mcp__peer__do_it"}});
  peer.add_tool("do_it");
  run();
  CAF_CHECK_EQUAL(state(child.call(tool_id{"peer", "do.it"}, {})), "denied not_sent");
}

CAF_TEST(an approval holds only for the tool that was shown) {
  std::vector<responder<bool>> asked;
  const scope_options careful{
      .approve = [&](const auto&, const responder<bool>& answer) { asked.push_back(answer); }};
  const auto running = host->open_scope("a", careful).call("mcp__peer__echo", {});
  run();
  entry("peer").args = {"--another"};
  get(host->apply(setup));
  asked.at(0)(true);
  CAF_CHECK_EQUAL(state(running), "pending");
  asked.at(1)(true);
  CAF_CHECK_EQUAL(state(running), "ok");
}

CAF_TEST(opening a name again adds its hook to those that the scope has) {
  std::string asked;
  const auto hook = [&](char name, bool verdict) {
    return scope_options{.approve = [&, name, verdict](const auto&, const responder<bool>& answer) {
      asked += name;
      answer(verdict);
    }};
  };
  const auto strict = host->open_scope("worker", hook('s', false));
  const auto child = strict.open_child("helper");
  const auto lax = host->open_scope("worker", hook('l', true));
  for (const auto& each : {strict, child, lax, host->open_scope("worker")})
    CAF_CHECK_EQUAL(state(each.call("mcp__peer__echo", {})), "denied not_sent");
  CAF_CHECK_EQUAL(std::exchange(asked, {}), "ssss");

  const auto first = host->open_scope("other", hook('1', true));
  host->open_scope("other", hook('2', false));
  CAF_CHECK_EQUAL(state(first.call("mcp__peer__echo", {})), "denied not_sent");
  CAF_CHECK_EQUAL(asked, "12");
}

CAF_TEST(a scope can select as soon as it is open) {
  CAF_CHECK_EQUAL(state(host->open_scope("fresh").select({"mcp__peer__echo"})), "ok");
}

CAF_TEST(a call that ends in an error or a timeout or a loss reveals too) {
  const std::vector<std::function<void()>> endings{
      [this] { peer.fail(peer.last("tools/call"), -32603); }, [this] { advance(60s); },
      [this] { peer.crash(); }};
  for (const auto& end : endings) {
    const auto name = "new" + std::to_string(peer.tools.size());
    const auto running = write(a);
    peer.add_tool(name);
    CAF_CHECK(!sees(a, name));
    end();
    CAF_CHECK(!get(running));
    CAF_CHECK(sees(a, name) && !sees(b, name));
  }
}

CAF_TEST(a call to another server neither hides nor reveals) {
  auto& other = add("other");
  get(host->apply(setup));
  unlock(a, "hidden");
  const auto elsewhere = b.call("mcp__other__write", {});
  run();
  peer.add_tool("public");
  CAF_CHECK(sees(a, "public") && sees(b, "public"));
  other.add_tool("earned");
  other.reply(other.last("tools/call"), text_result(""));
  CAF_CHECK_EQUAL(state(elsewhere), "ok");
  CAF_CHECK(sees(b, "earned") && !sees(b, "hidden"));
}

CAF_TEST(the revision grows with a selection and with narrower limits but not with a plain call) {
  entry("peer").deferred = true;
  get(host->apply(setup));
  const auto at_first = host->revision();
  get(a.call("mcp__peer__echo", {})).value();
  CAF_CHECK_EQUAL(host->revision(), at_first);
  get(a.select({"mcp__peer__echo"})).value();
  const auto selected = host->revision();
  CAF_CHECK_GREATER(selected, at_first);
  host->open_scope("a", {.deny = {"*echo"}});
  run();
  CAF_CHECK_GREATER(host->revision(), selected);
}

CAF_TEST_FIXTURE_SCOPE_END()
