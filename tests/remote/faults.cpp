// What may be sent again over HTTP, and what each failure is called.

#include "tests/remote/remote_host.hpp"
#include "tests/support/network.hpp"

using namespace troupe;
using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(fault_tests, remote_host)

CAF_TEST(a write that is cut off may have run and is seen once) {
  for (const auto* era : {"legacy", "modern", "sse"}) {
    host.reset();
    start({{"era", era}});
    const auto bystander = begin("slow");
    mock->seen("tools/call", 1);
    mock->fault("tools/call", {{"cut", true}});
    CAF_CHECK_EQUAL(call("write"), "connection_lost may_have_run");
    CAF_CHECK_EQUAL(call("echo"), "hi");
    CAF_CHECK_EQUAL(mock->count("tools/call"), 3U);
    mock->order("release");
    CAF_CHECK_EQUAL(outcome_of(bystander), "at last");
  }
}

CAF_TEST(a read that is cut off is sent once more) {
  start();
  mock->fault("tools/call", {{"cut", true}});
  CAF_CHECK_EQUAL(call("read"), "hi");
  mock->fault("tools/call", {{"cut", true}, {"times", 5}});
  CAF_CHECK_EQUAL(call("read"), "connection_lost may_have_run");
  CAF_CHECK_EQUAL(mock->count("tools/call"), 4U);
}

CAF_TEST(a server that dies during a write leaves it possibly run) {
  for (const auto* era : {"legacy", "modern", "sse"}) {
    host.reset();
    start({{"era", era}});
    const auto slow = begin("slow");
    mock->seen("tools/call", 1);
    mock.reset();
    CAF_CHECK_EQUAL(outcome_of(slow), "connection_lost may_have_run");
  }
}

CAF_TEST(each bad answer fails only its own write and says what came) {
  const json page{{"content-type", "text/html"}};
  const std::string json_head = "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n";
  const std::vector<std::tuple<json, std::string, std::string>> cases{
      {{{"status", 500}, {"body", "it broke\x1b[0m"}},
       "server_error may_have_run",
       "HTTP 500: it broke\\x1b[0m"},
      {{{"status", 502}}, "connection_lost may_have_run", "HTTP 502"},
      {{{"status", 429}}, "server_error not_sent", "too many requests"},
      {{{"status", 413}}, "server_error not_sent", "HTTP 413"},
      {{{"status", 408}}, "server_error may_have_run", "HTTP 408"},
      {{{"status", 200}, {"headers", page}, {"body", "<title>Sign in</title>"}},
       "server_error may_have_run",
       "an HTML page titled \"Sign in\""},
      {{{"status", 200}, {"body", R"({"ok":true})"}},
       "server_error may_have_run",
       "not an MCP reply"},
      {{{"status", 200}, {"body", R"({"jsonrpc":"2.0","id":null,"error":{"message":"eh"}})"}},
       "server_error may_have_run",
       "eh"},
      {{{"status", 400},
        {"body", R"({"id":$ID,"error":{"code":-32000,"message":"that session is full"}})"}},
       "server_error may_have_run",
       "session is full"},
      {{{"status", 200}, {"body", R"({"jsonrpc":"2.0","result":{"a":tru}})"}},
       "server_error may_have_run",
       "could not be read"},
      {{{"raw", json_head + "content-length: 99\r\n\r\n{"}},
       "connection_lost may_have_run",
       "did not finish its answer"},
      {{{"raw", json_head + "x: " + std::string(70'000, 'y') + "\r\n\r\n"}},
       "limit may_have_run",
       "64 KiB"},
      {{{"raw", "SSH-2.0-OpenSSH\r\n\r\n"}}, "server_error may_have_run", "did not answer in HTTP"},
  };
  start();
  for (const auto& [fault, outcome, words] : cases) {
    mock->fault("tools/call", fault);
    const auto write = begin("write");
    CAF_CHECK_EQUAL(outcome_of(write), outcome);
    CHECK_CONTAINS(write.get().error().message, words);
  }
  CAF_CHECK_EQUAL(mock->count("tools/call"), cases.size());
  CAF_CHECK_EQUAL(call("echo"), "hi");
  CAF_CHECK_EQUAL(upsets.load(), 0);
}

CAF_TEST(a write that is only accepted fails when no stream can bring its reply) {
  start({{"era", "modern"}});
  mock->fault("tools/call", {{"status", 202}});
  const auto write = begin("write");
  CAF_CHECK_EQUAL(outcome_of(write), "server_error may_have_run");
  CHECK_CONTAINS(write.get().error().message, "HTTP 202");
}

CAF_TEST(an interim response and a body that ends with the connection are read) {
  start({{"era", "modern"}});
  mock->fault("tools/call",
              {{"raw",
                "HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.0 200 OK\r\n\r\n"
                R"({"id":$ID,"result":{"content":[{"type":"text","text":"old"}]}})"}});
  CAF_CHECK_EQUAL(call("echo"), "old");
}

CAF_TEST(messages pass up to their limit in both directions) {
  constexpr std::size_t limit = 4 << 20;
  setup.settings.limits.message_bytes = limit;
  for (const auto* era : {"legacy", "modern", "sse"}) {
    host.reset();
    start({{"era", era}});
    const std::string large(limit - 1000, 'z');
    CAF_CHECK(outcome_of(begin("echo", {{"text", large}})) == large);
    CAF_CHECK_EQUAL(outcome_of(begin("echo", {{"size", limit}})), "limit may_have_run");
    CAF_CHECK_EQUAL(call("echo"), "hi");
  }
}

CAF_TEST(a first failure names its cause) {
  const reserved_port nobody;
  entry().url = "http://127.0.0.1:" + nobody.number();
  CHECK_CONTAINS(connect(), "at 127.0.0.1:" + nobody.number() + ": connection refused");
  CAF_CHECK(info().status == server_status::failed);

  const std::vector<std::pair<json, std::string>> cases{
      {{{"status", 200}, {"headers", {{"content-type", "text/html"}}}}, "may be a login page"},
      {{{"status", 302}, {"headers", {{"location", "/login?token=s3cret"}}}},
       "/login, perhaps a login page"},
      {{{"status", 404}, {"body", "no such route"}}, "HTTP 404: no such route"},
      {{{"status", 503}}, "HTTP 503"},
  };
  for (auto [fault, words] : cases) {
    serve();
    fault["times"] = 100;
    mock->fault("*", fault);
    CHECK_CONTAINS(connect(), words);
  }
}

CAF_TEST(generated headers beat configured ones) {
  entry().headers = {{"ACCEPT", "text/plain"},
                     {"content-length", "1"},
                     {"MCP-METHOD", "x"},
                     {"X-Team", "blue"},
                     {"user-agent", "mine"}};
  start({{"era", "modern"}});
  const auto headers = mock->seen("server/discover")[0]["headers"];
  CAF_CHECK_EQUAL(headers["accept"], "application/json, text/event-stream");
  CAF_CHECK_EQUAL(headers["mcp-method"], "server/discover");
  CAF_CHECK_EQUAL(headers["x-team"], "blue");
  CAF_CHECK_EQUAL(headers["user-agent"], "mine");
}

CAF_TEST(a header with a line break is never sent) {
  entry().headers = {{"X-Key", "s3cret\r\nX-Other: 1"}};
  serve();
  const auto message = connect();
  CHECK_CONTAINS(message, "X-Key");
  CAF_CHECK_EQUAL(message.find("s3cret"), std::string::npos);
  CAF_CHECK_EQUAL(mock->count("server/discover"), 0U);
}

CAF_TEST(a redirect takes credentials only within the origin) {
  entry().headers = {{"Authorization", "Bearer s3cret"}, {"X-Team", "blue"}};
  start({{"era", "modern"}});
  mock->fault("tools/call", {{"status", 307}, {"headers", {{"location", "/mcp/"}}}});
  CAF_CHECK_EQUAL(call("write"), "hi");
  CAF_CHECK_EQUAL(mock->seen("tools/call")[1]["url"], "/mcp/");
  CAF_CHECK_EQUAL(mock->seen("tools/call")[1]["headers"]["authorization"], "Bearer s3cret");

  mock_server other{{{"era", "modern"}}};
  mock->fault("tools/call", {{"status", 308}, {"headers", {{"location", other.url()}}}});
  CAF_CHECK_EQUAL(call("write"), "hi");
  const auto headers = other.seen("tools/call")[0]["headers"];
  CAF_CHECK(!headers.contains("authorization") && !headers.contains("x-team"));
}

CAF_TEST(a session that another origin opened is named only there) {
  entry().headers = {{"X-Team", "blue"}};
  mock_server other;
  serve();
  mock->fault("*", {{"status", 308}, {"headers", {{"location", other.url()}}}, {"times", 100}});
  CAF_REQUIRE_EQUAL(connect(), "connected");
  CAF_CHECK_EQUAL(call("write"), "hi");
  CAF_CHECK_EQUAL(mock->count("tools/call"), 0U);
  CAF_CHECK(!other.seen("tools/call")[0]["headers"].contains("x-team"));
}

CAF_TEST(a server that floods pings and takes no answers gets few connections) {
  start();
  mock->seen("GET", 1);
  mock->fault("POST", {{"hang", true}, {"times", 1000}});
  mock->order("ask", {{"method", "ping"}, {"times", 100}});
  mock->order("set", {{"more", {"later"}}});
  mock->order("notify", "notifications/tools/list_changed");
  CAF_REQUIRE(comes_to_list("later"));
  CAF_CHECK_EQUAL(call("echo"), "hi");
  CAF_CHECK_EQUAL(mock->seen("POST", 32).size(), 32U);
}

CAF_TEST(five redirects are followed and no more and only 307 and 308) {
  start({{"era", "modern"}});
  const json again{{"location", "/mcp"}};
  mock->fault("tools/call", {{"status", 307}, {"headers", again}, {"times", 5}});
  CAF_CHECK_EQUAL(call("write"), "hi");
  mock->fault("tools/call", {{"status", 307}, {"headers", again}, {"times", 6}});
  CAF_CHECK_EQUAL(call("write"), "server_error not_sent");
  mock->fault("tools/call", {{"status", 303}, {"headers", again}});
  CAF_CHECK_EQUAL(call("write"), "server_error may_have_run");
  CAF_CHECK_EQUAL(mock->count("tools/call"), 13U);
}

CAF_TEST_FIXTURE_SCOPE_END()
