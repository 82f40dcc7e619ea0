// Servers that move because somebody has asked for it.

#include <csignal>

#include "tests/cluster/site.hpp"

using namespace troupe;
using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(moving_tests, site)

CAF_TEST(a drained node lets its calls finish and then its servers move) {
  open_node("a");
  add("mobile", {"a", "b"}, {"--extras"});
  add("fixed", {"a"});
  open_coordinator();
  counter asked;
  std::optional<responder<json_text>> open_question;
  auto& guest = open_guest({.on_elicit = [&](const question&, const responder<json_text>& answer) {
    open_question = answer;
    asked.add();
  }});
  CAF_REQUIRE(comes_to(guest, "mobile", server_status::connected, "a"));
  open_node("b");
  const auto slow = begin_call(guest, "mobile", "ask", "{'params':{'message':'?'}}");
  CAF_REQUIRE(asked.reaches(1));
  const auto staying = pid_of(guest, "fixed");

  const cluster whole{guest};
  const auto drained = whole.drain("a");
  while (!whole.status().get()->nodes.at(1).up) continue;
  const auto moved = whole.drain("a");
  CAF_CHECK(whole.status().get()->nodes.at(0).draining);
  CAF_CHECK_EQUAL(pid_of(guest, "fixed"), staying);
  CAF_CHECK(!moved.ready() && !slow.ready());
  writer writes{*this, guest, "mobile"};
  open_question.value()(json_text::parse(R"({"action":"decline"})").value());
  CHECK_CONTAINS(text_of(slow), "decline");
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

CAF_TEST(SIGTERM ends a node in order and its servers move) {
  run_node("a");
  run_node("b");
  add("mobile", {"a", "b"});
  auto& hub = open_coordinator();
  const auto first = where_is(hub, "mobile");
  writer writes{*this, hub, "mobile"};
  CAF_CHECK(writes.makes_progress());
  running(first).signal(SIGTERM);
  CAF_CHECK_EQUAL(running(first).wait().status, 0);
  CAF_CHECK_EQUAL(where_is(hub, "mobile"), first == "a" ? "b" : "a");
  writes.check();
}

CAF_TEST_FIXTURE_SCOPE_END()
