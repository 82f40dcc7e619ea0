// Servers that move because somebody has asked for it.

#include <csignal>

#include "tests/cluster/test_cluster.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// A call stays open for as long as its question does.
struct slow_calls : test_cluster {
  ~slow_calls() { close("guest"); }

  host& open_slow_guest() {
    return open_client({.on_elicit = [this](const question&, const responder<json_text>& answer) {
      open_question = answer;
      asked.add();
    }});
  }

  pending<tool_result> begin_slow_call(const host& guest) {
    auto call = begin_call(guest, "mobile", "ask", "{'params':{'message':'?'}}");
    CAF_REQUIRE(asked.reaches(1));
    return call;
  }

  std::string finish(const pending<tool_result>& call) {
    open_question.value()(json_text::parse(R"({"action":"decline"})").value());
    return text_of(call);
  }

  counter asked;
  std::optional<responder<json_text>> open_question;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(moving_tests, slow_calls)

CAF_TEST(a drained node lets its calls finish and then its servers move) {
  open_node("a");
  add("mobile", {"a", "b"}, {"--extras"}).stateless = true;
  add("fixed", {"a"});
  open_coordinator();
  auto& guest = open_slow_guest();
  CAF_REQUIRE(comes_to(guest, "mobile", server_status::connected, "a"));
  open_node("b");
  const auto slow = begin_slow_call(guest);
  const auto staying = pid_of(guest, "fixed");

  const cluster whole{guest};
  const auto drained = whole.drain("a");
  while (!whole.status().get()->nodes.at(1).up) continue;
  const auto moved = whole.drain("a");
  CAF_CHECK(whole.status().get()->nodes.at(0).draining);
  CAF_CHECK_EQUAL(pid_of(guest, "fixed"), staying);
  CAF_CHECK(!moved.ready() && !slow.ready());
  writer writes{*this, guest, "mobile"};
  CHECK_CONTAINS(finish(slow), "decline");
  CAF_CHECK(drained.get() && moved.get());
  CAF_CHECK_EQUAL(where_is(guest, "mobile"), "b");
  CAF_CHECK(writes.makes_progress());
  writes.check();
  CAF_CHECK_EQUAL(writes.failures(), 0);
  CAF_CHECK_EQUAL(whole.status().get()->nodes.at(0).servers, words{"fixed"});

  whole.resume("a").get().value();
  CAF_CHECK(!whole.status().get()->nodes.at(0).draining);
  CHECK_CONTAINS(whole.drain("c").get().error().message, "there is no node \"c\"");
}

CAF_TEST(a member that has written to a server is told once that it has moved) {
  open_node("a");
  add("mobile", {"a", "b"}, {"--state"});
  open_coordinator();
  auto& guest = open_client();
  CAF_REQUIRE_EQUAL(text_of(begin_call(guest, "mobile", "use", "{'name':'scratch'}")), "scratch");
  open_node("b");
  const cluster whole{guest};
  while (!whole.status().get()->nodes.at(1).up) continue;
  whole.drain("a").get().value();
  CAF_CHECK_EQUAL(where_is(guest, "mobile"), "b");
  const auto refused = begin_call(guest, "mobile", "insert").get();
  CAF_CHECK(!refused && refused.error().code == errc::state_lost);
  CAF_CHECK_EQUAL(text_of(begin_call(guest, "mobile", "insert")), "production");
}

CAF_TEST(SIGTERM lets the calls on a node finish even if the coordinator restarts meanwhile) {
  run_node("a");
  run_node("b");
  add("mobile", {"a", "b"}, {"--extras"}).stateless = true;
  open_coordinator();
  auto& guest = open_slow_guest();
  const auto first = where_is(guest, "mobile");
  const auto slow = begin_slow_call(guest);
  running(first).signal(SIGTERM);
  const cluster whole{guest};
  while (std::ranges::none_of(whole.status().get()->nodes, &node_info::draining)) continue;
  writer writes{*this, guest, "mobile"};
  close("hub");
  CAF_CHECK(
      std::ranges::any_of(cluster{open_coordinator()}.status().get()->nodes, &node_info::draining));

  CHECK_CONTAINS(finish(slow), "decline");
  CAF_CHECK_EQUAL(running(first).wait().status, 0);
  CAF_CHECK_EQUAL(where_is(guest, "mobile"), first == "a" ? "b" : "a");
  writes.check();
  CAF_CHECK_EQUAL(writes.failures(), 0);
}

CAF_TEST_FIXTURE_SCOPE_END()
