// Each way of speaking MCP over HTTP, and what happens when the server changes under it.

#include "tests/remote/remote_host.hpp"

using namespace troupe;
using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(session_tests, remote_host)

CAF_TEST(a legacy session is named in every request and ended on shutdown) {
  start();
  CAF_CHECK_EQUAL(call("echo"), "hi");
  const auto headers = mock->seen("tools/call")[0]["headers"];
  CAF_CHECK_EQUAL(headers["mcp-protocol-version"], "2025-11-25");
  CAF_CHECK_EQUAL(mock->seen("GET", 1)[0]["headers"]["mcp-session-id"], headers["mcp-session-id"]);
  host->shutdown().get().value();
  CAF_CHECK_EQUAL(mock->seen("DELETE")[0]["headers"]["mcp-session-id"], headers["mcp-session-id"]);
}

CAF_TEST(modern requests repeat their method and name and marked arguments in headers) {
  start({{"era", "modern"}});
  CAF_CHECK_EQUAL(outcome_of(begin("routed", {{"to", "Zoë"}, {"text", "hi"}})), "hi");
  const auto headers = mock->seen("tools/call")[0]["headers"];
  CAF_CHECK_EQUAL(headers["mcp-method"], "tools/call");
  CAF_CHECK_EQUAL(headers["mcp-name"], "routed");
  CAF_CHECK_EQUAL(headers["mcp-param-to"], "=?base64?Wm/Dqw==?=");
  CAF_CHECK_EQUAL(call("misrouted"), "unknown_tool not_sent");
  CAF_CHECK_EQUAL(mock->count("initialize") + mock->count("GET"), 0U);
}

CAF_TEST(a header mismatch lists the tools again before the one resend) {
  start({{"era", "modern"}});
  mock->order("set", {{"header", "Region"}});
  mock->fault("tools/call",
              {{"status", 400}, {"body", R"({"id":$ID,"error":{"code":-32020,"message":"no"}})"}});
  CAF_CHECK_EQUAL(outcome_of(begin("routed", {{"to", "eu"}, {"text", "hi"}})), "hi");
  CAF_CHECK_EQUAL(mock->seen("tools/call")[1]["headers"]["mcp-param-region"], "eu");
}

CAF_TEST(either type of entry finds either transport) {
  for (const auto* era : {"legacy", "sse", "modern"}) {
    for (const auto transport : {transport_kind::http, transport_kind::sse}) {
      host.reset();
      entry().transport = transport;
      start({{"era", era}});
      CAF_CHECK_EQUAL(call("echo"), "hi");
    }
  }
}

CAF_TEST(an endpoint at another origin is refused) {
  mock_server other;
  serve({{"era", "sse"}, {"endpoint", other.url()}});
  CHECK_CONTAINS(connect(), "another origin");
  CAF_CHECK_EQUAL(other.count("initialize"), 0U);
}

CAF_TEST(an expired session is renewed once for all its calls and nobody notices) {
  setup.settings.reconnect.burst_limit = 0;
  start();
  for (const int status : {404, 400}) {
    mock->order("set", {{"expiry", status}});
    mock->order("forget_sessions");
    const std::vector calls{begin("write"), begin("write"), begin("write")};
    for (const auto& one : calls) CAF_CHECK_EQUAL(outcome_of(one), "hi");
  }
  CAF_CHECK_EQUAL(mock->count("initialize"), 3U);
  CAF_CHECK_EQUAL(upsets.load(), 0);
}

CAF_TEST(a session that holds state is not renewed without telling its writer) {
  entry().stateless = false;
  start();
  CAF_CHECK_EQUAL(call("write"), "hi");
  mock->order("forget_sessions");
  CAF_CHECK_EQUAL(call("write"), "state_lost not_sent");
  CAF_CHECK_EQUAL(call("write"), "hi");

  // The loss is reported as well if a read or the notification stream finds it first.
  mock->order("forget_sessions");
  CAF_CHECK_EQUAL(call("read"), "hi");
  CAF_CHECK_EQUAL(call("write"), "state_lost not_sent");
  CAF_CHECK_EQUAL(call("write"), "hi");
  mock->seen("GET", 3);
  mock->order("forget_sessions");
  mock->order("end_streams");
  mock->seen("initialize", 4);
  CAF_CHECK_EQUAL(call("write"), "state_lost not_sent");
}

CAF_TEST(a new session brings new lists and subscriptions and spares a call in flight) {
  setup.settings.resource_notifications = true;
  start({{"capabilities", {{"resources", {{"subscribe", true}}}}}});
  const auto slow = begin("slow");
  mock->seen("tools/call", 1);
  mock->seen("resources/subscribe", 1);
  mock->order("set", {{"more", {"deployed"}}});
  mock->order("forget_sessions");
  mock->order("end_streams");
  CAF_CHECK(comes_to_list("deployed"));
  CAF_CHECK_EQUAL(mock->seen("resources/subscribe", 2).size(), 2U);
  mock->order("release");
  CAF_CHECK_EQUAL(outcome_of(slow), "at last");
}

CAF_TEST(a server that loses every session gets a call twice) {
  start();
  mock->fault("tools/call", {{"status", 404}, {"times", 100}});
  CAF_CHECK_EQUAL(call("write"), "server_error not_sent");
  CAF_CHECK_EQUAL(mock->count("tools/call"), 2U);
}

CAF_TEST(a list that is always answered with 404 costs few sessions) {
  serve({{"capabilities", {{"prompts", json::object()}}}});
  mock->fault("prompts/list", {{"status", 404}, {"times", 1000}});
  CAF_REQUIRE_EQUAL(connect(), "connected");
  mock->seen("initialize", 4);
  for (int round = 0; round < 5; ++round) CAF_CHECK(!host->prompts("far").get());
  CAF_CHECK_EQUAL(mock->count("initialize"), 4U);
  CAF_CHECK_EQUAL(call("write"), "hi");
}

CAF_TEST(a question is withdrawn with its session and the next session may reuse its id) {
  counter asked;
  counter withdrawn;
  std::vector<responder<json_text>> open;
  options.on_elicit = [&](const question&, const responder<json_text>& answer) {
    open.push_back(answer);
    answer.on_withdrawn([&] { withdrawn.add(); });
    asked.add();
  };
  start();
  mock->seen("GET", 1);
  mock->order("ask", {{"method", "elicitation/create"}, {"times", 1}});
  CAF_REQUIRE(asked.reaches(1));
  mock->order("forget_sessions");
  CAF_CHECK_EQUAL(call("write"), "hi");
  CAF_CHECK(withdrawn.reaches(1));
  mock->seen("GET", 2);
  mock->order("ask", {{"method", "elicitation/create"}, {"times", 1}});
  CAF_CHECK(asked.reaches(2));
  host.reset();
}

CAF_TEST(a server that refuses to be listened to is of use all the same) {
  serve({{"era", "modern"}});
  mock->fault("subscriptions/listen",
              {{"status", 400},
               {"times", 1000},
               {"body", R"({"id":null,"error":{"code":-32600,"message":"no"}})"}});
  CAF_REQUIRE_EQUAL(connect(), "connected");
  mock->seen("subscriptions/listen", 2);
  CAF_CHECK_EQUAL(mock->count("server/discover"), 1U);
}

CAF_TEST(a server that changes its era costs a write nothing) {
  setup.settings.reconnect.burst_limit = 1;
  start();
  for (const auto* era : {"modern", "legacy"}) {
    mock->order("set", {{"era", era}});
    CAF_CHECK_EQUAL(call("write"), "hi");
    CAF_CHECK_EQUAL(info().protocol_version == "2026-07-28", era == std::string{"modern"});
  }
}

CAF_TEST(an interrupted answer is fetched by its last event) {
  start();
  CAF_CHECK_EQUAL(call("interrupted"), "resumed");
  CAF_CHECK_EQUAL(mock->count("tools/call"), 1U);
}

CAF_TEST(a stream that ends is opened again and changes are not missed) {
  for (const auto& [era, stream] :
       {std::pair{"legacy", "GET"}, {"modern", "subscriptions/listen"}}) {
    host.reset();
    start({{"era", era}});
    mock->seen(stream, 1);
    mock->order("set", {{"more", {"unannounced"}}});
    mock->order("end_streams");
    CAF_CHECK(comes_to_list("unannounced"));
    mock->seen(stream, 2);
    mock->order("set", {{"more", {"announced"}}});
    mock->order("notify", "notifications/tools/list_changed");
    CAF_CHECK(comes_to_list("announced"));
    CAF_CHECK_EQUAL(upsets.load(), 0);
  }
}

CAF_TEST(cancelling closes the stream and tells only a legacy server) {
  for (const auto& [era, notices] : {std::pair{"legacy", 1U}, {"modern", 0U}}) {
    host.reset();
    start({{"era", era}});
    const auto slow = begin("slow");
    mock->seen("tools/call", 1);
    CAF_CHECK_EQUAL(call("echo"), "hi");
    slow.cancel();
    CAF_CHECK_EQUAL(outcome_of(slow), "cancelled may_have_run");
    mock->seen("closed tools/call", 1);
    host->shutdown().get().value();
    CAF_CHECK_EQUAL(mock->count("notifications/cancelled"), notices);
  }
}

CAF_TEST(calls in turn share one connection) {
  start({{"era", "modern"}});
  mock->seen("subscriptions/listen", 1);
  call("echo");
  call("echo");
  const auto calls = mock->seen("tools/call");
  CAF_CHECK_EQUAL(calls[0]["port"], calls[1]["port"]);
}

CAF_TEST_FIXTURE_SCOPE_END()
