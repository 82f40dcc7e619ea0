// The life of HTTP sessions and requests.

#include <utility>

#include "tests/gateway/support/served.hpp"

using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(sessions_tests, served)

CAF_TEST(a request needs a session that is still there) {
  configure(faulty("a"));
  mcp_client client{serve_http(), false};
  wire_client stranger{port};
  stranger.request("POST", "/mcp", "Content-Type: application/json\r\n",
                   legacy_request("1", "ping"));
  CAF_CHECK_EQUAL(stranger.read_reply().status, 400);
  stranger.request("GET", "/mcp");
  CAF_CHECK_EQUAL(stranger.read_reply().status, 405);
  stranger.request("POST", "/mcp/a", client.headers, legacy_request("1", "ping"));
  CAF_CHECK_EQUAL(stranger.read_reply().status, 404);

  client.start("tools/call", "'name':'a__hang'");
  CAF_REQUIRE(wait_for("a", "'hang'"));
  CAF_CHECK_EQUAL(client.post(legacy_request("1", "ping")).status, 400);
  CAF_CHECK_EQUAL(mcp_client(port, false, "/mcp/b").greeting.status, 404);
  stranger.request("DELETE", "/mcp", client.headers);
  CAF_CHECK_EQUAL(stranger.read_reply().status, 200);
  CHECK_JSON(client.wire.read_reply().body, "'id':1,'error'");
  CAF_CHECK(wait_for("a", "notifications/cancelled"));
  CAF_CHECK_EQUAL(client.ask("ping").status, 404);
}

CAF_TEST(a wrong path or method is told what there is) {
  configure(faulty("a"));
  serve_http();
  const auto ask = [this](const std::string& method, const std::string& target) {
    wire_client client{port};
    client.request(method, target);
    const auto reply = client.read_reply();
    return std::to_string(reply.status) + ' ' + reply.header("Allow");
  };
  CAF_CHECK_EQUAL(ask("PUT", "/mcp/a"), "405 POST, GET, DELETE");
  CAF_CHECK_EQUAL(ask("DELETE", "/mcp"), "405 POST");
  CAF_CHECK_EQUAL(ask("DELETE", "/metrics"), "405 GET, HEAD");
  CAF_CHECK_EQUAL(ask("OPTIONS", "/healthz"), "405 GET, HEAD");
  CAF_CHECK_EQUAL(ask("OPTIONS", "/mcp"), "204 ");
  CAF_CHECK_EQUAL(ask("GET", "/healthz/?probe=1"), "200 ");
  CAF_CHECK_EQUAL(ask("GET", "/mcpx"), "404 ");
}

CAF_TEST(a body may be laid out or chunked or batched and requests may follow at once) {
  configure(faulty("a"));
  mcp_client client{serve_http(), false};
  CHECK_JSON(client.post("\n" + q("{'jsonrpc': '2.0',\r\n 'id': 5,\n 'method': 'ping'}\n")).body,
             "'id':5,'result'");
  const auto both =
      client.post('[' + legacy_request("1", "ping") + ',' + legacy_request("2", "tools/list") + ']')
          .body;
  CHECK_JSON(both, "'id':1,'result'");
  CHECK_JSON(both, "'id':2,'result'");
  for (const char* wrong : {"", "{", "[]", "7", "{}", "[7]"})
    CAF_CHECK_EQUAL(client.post(wrong).status, 400);

  client.wire.send("POST /mcp HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n" +
                   client.headers +
                   q("\r\n10\r\n{'jsonrpc':'2.0'\r\n18\r\n,'id':6,'method':'ping'}\r\n0\r\n\r\n") +
                   "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n");
  CHECK_JSON(client.wire.read_reply().body, "'id':6,'result'");
  CAF_CHECK_EQUAL(client.wire.read_reply().body, "ok\n");
}

CAF_TEST(a modern client cancels by closing its response) {
  configure(faulty("a"));
  std::optional<mcp_client> client{std::in_place, serve_http(), true};
  client->start("tools/call", "'name':'a__hang'");
  CAF_REQUIRE(wait_for("a", "'hang'"));
  client.reset();
  CAF_CHECK(wait_for("a", "notifications/cancelled"));
}

CAF_TEST(a legacy client that breaks off and stays away loses its call but not its session) {
  configure(faulty("a"), ",'requestTimeoutMs':1000");
  mcp_client client{serve_http(), false};
  {
    wire_client brief{port};
    brief.request("POST", "/mcp", client.headers,
                  legacy_request("'x'", "tools/call", "'name':'a__hang'"));
    CAF_REQUIRE(wait_for("a", "'hang'"));
  }
  CAF_CHECK(wait_for("a", "notifications/cancelled"));
  CAF_CHECK_EQUAL(client.ask("ping").status, 200);
}

CAF_TEST(an idle session expires but one with an open stream does not ) {
  configure(faulty("a"), ",'sessionTimeoutMs':1000");
  mcp_client listening{serve_http(), false};
  const auto events = listening.listen();
  mcp_client idle{port, false};
  CAF_CHECK(eventually([&] { return metric("troupe_sessions") == "1"; }));
  CAF_CHECK_EQUAL(idle.ask("ping").status, 404);
  CAF_CHECK_EQUAL(listening.ask("ping").status, 200);
}

CAF_TEST(at the limit of sessions the idlest makes room and busy ones do not ) {
  configure(faulty("a"), ",'maxSessions':2");
  mcp_client first{serve_http(), false};
  mcp_client second{port, false};
  first.ask("ping");
  mcp_client third{port, false};
  CAF_CHECK_EQUAL(second.ask("ping").status, 404);
  const auto streams = std::pair{first.listen(), third.listen()};
  const auto refused = mcp_client{port, false}.greeting;
  CAF_CHECK_EQUAL(refused.status, 503);
  CHECK_CONTAINS(refused.body, "limit of 2 sessions");
}

CAF_TEST(a token that holds every session makes room for another) {
  configure(faulty("a"), ",'maxSessions':2");
  write("tokens", "many\nfew allow=b__*\n");
  serve_http({"--token-file", "tokens"});
  const auto greet = [&](const std::string& token, const std::string& path) {
    return mcp_client{port, false, path, "Authorization: Bearer " + token + "\r\n"};
  };
  for (int count = 0; count < 2; ++count) greet("many", "/mcp");
  auto few = greet("few", "/mcp");
  for (int count = 0; count < 3; ++count)
    CAF_CHECK_EQUAL(greet("many", "/mcp").greeting.status, 200);
  CAF_CHECK_EQUAL(few.ask("ping").status, 200);
  CAF_CHECK_EQUAL(greet("few", "/mcp/a").greeting.status, 404);
}

CAF_TEST(a session outlasts a call that ends after its response was broken off) {
  configure(faulty("a"), ",'requestTimeoutMs':1000");
  mcp_client client{serve_http(), false};
  {
    wire_client brief{port};
    brief.request("POST", "/mcp", client.headers,
                  legacy_request("7", "tools/call", "'name':'a__hang'"));
    CAF_REQUIRE(wait_for("a", "'hang'"));
  }
  client.post(cancellation("7"));
  // A connection that stays silent is closed after the same time as the call would have been.
  CAF_CHECK(!wire_client{port}.read_line());
  CAF_CHECK_EQUAL(client.ask("ping").status, 200);
}

CAF_TEST(a question that no stream can carry is refused) {
  configure(faulty("a", ",'--extras'"));
  mcp_client client{serve_http(), false, "/mcp", {}, "{'elicitation':{}}"};
  const std::string events = ", text/event-stream";
  client.headers.erase(client.headers.find(events), events.size());
  CHECK_CONTAINS(client.call("a__ask", "{'params':{}}").body, "no stream open");
}

CAF_TEST(thousands of requests that are sent at once are all answered) {
  configure(faulty("a"));
  wire_client wire{serve_http()};
  constexpr int count = 2'500;
  std::string requests;
  for (int number = 0; number < count; ++number)
    requests += "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n";
  wire.send(requests);
  int answered = 0;
  while (answered < count && wire.read_reply().status == 200) ++answered;
  CAF_CHECK_EQUAL(answered, count);
}

CAF_TEST(what a client leaves with the gateway has limits) {
  configure(faulty("a"), {}, ",'limits':{'memoryBytes':8000000}");
  mcp_client first{serve_http(), true};
  CAF_CHECK_EQUAL(mcp_client(port, false, "/mcp", {}, "{'x':'" + std::string(20'000, 'x') + "'}")
                      .greeting.status,
                  400);
  const auto padding = "'padding':'" + std::string(600'000, 'x') + "'";
  first.start("tools/call", "'name':'a__hang'," + padding);
  CAF_REQUIRE(wait_for("a", "'hang'"));
  mcp_client second{port, true};
  CHECK_CONTAINS(second.ask("tools/list", padding).body, "memory budget");
  CAF_CHECK_EQUAL(second.ask("tools/list").status, 200);
}

CAF_TEST(at the limit of connections the idlest makes room and busy ones do not ) {
  configure(faulty("a"), ",'maxConnections':2");
  wire_client silent{serve_http()};
  mcp_client first{port, true};
  first.start("tools/call", "'name':'a__hang'");
  mcp_client second{port, true};
  second.start("tools/call", "'name':'a__hang'");
  CAF_REQUIRE(wait_for("a", "'hang'", 2));
  CAF_CHECK(!silent.read_line());
  wire_client late{port};
  CAF_CHECK_EQUAL(late.read_head().status, 503);
  CHECK_CONTAINS(late.read_line().value_or(""), "limit of 2 connections");
}

CAF_TEST(the headers of a modern request must agree with its body) {
  configure(fixtures("a"));
  mcp_client client{serve_http(), true, "/mcp/a"};
  client.ask("tools/list");
  const auto refused = client.call("test_header_argument", "{'region':'north'}");
  CAF_CHECK_EQUAL(refused.status, 400);
  CHECK_JSON(refused.body, "'code':-32020");
  client.headers += "Mcp-Param-Region: north\r\n";
  CHECK_JSON(client.call("test_header_argument", "{'region':'north'}").body, "'text':'north'");
  client.headers += "Mcp-Name: test_simple_text\r\n";
  CHECK_CONTAINS(client.call("test_header_argument", "{'region':'north'}").body, "Mcp-Name");
}

CAF_TEST(every request of a session is refused under a revision that has none) {
  configure(faulty("a"));
  mcp_client client{serve_http(), false};
  for (const std::string method : {"GET", "DELETE", "POST"}) {
    wire_client wire{port};
    wire.request(method, "/mcp", client.headers + "MCP-Protocol-Version: 1999\r\n",
                 method == "POST" ? '[' + legacy_request("1", "ping") + ']' : "");
    CAF_CHECK_EQUAL(wire.read_head().status, 400);
  }
  CAF_CHECK_EQUAL(client.ask("ping").status, 200);
}

CAF_TEST_FIXTURE_SCOPE_END()
