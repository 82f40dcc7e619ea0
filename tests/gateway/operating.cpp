// What an operator sees and does: the audit, metrics, reloads, HTTPS and draining.

#include <csignal>

#include "protocol/gateway/metrics.hpp"
#include "tests/support/network.hpp"

#include "tests/gateway/support/served.hpp"

using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(operating_tests, served)

CAF_TEST(each call leaves an audit line without its arguments and counts in the metrics) {
  configure(faulty("a"));
  mcp_client client{serve_http(), true};
  client.call("a__echo", "{'text':'private'}");
  client.call("a__fail");
  client.call("nobody__x");
  CAF_REQUIRE(wait_for("audit", "nobody__x"));
  const auto audit = read("audit");
  CHECK_JSON(audit,
             "'client':'http','server':'a','method':'tools/"
             "call','tool':'echo','outcome':'ok','durationMs':");
  CHECK_JSON(audit, "'tool':'fail','outcome':'tool_error'");
  CAF_CHECK(lacks(audit, "private"));
  CAF_CHECK_EQUAL(metric("troupe_calls_total{server='a',outcome='ok'}"), "1");
  CAF_CHECK_EQUAL(metric("troupe_calls_total{server='',outcome='unknown_tool'}"), "1");
  CAF_CHECK_EQUAL(metric("troupe_call_duration_seconds_bucket{server='a',le='+Inf'}"), "2");
  CAF_CHECK_EQUAL(metric("troupe_server_status{server='a',status='connected'}"), "1");

  std::filesystem::rename(path() / "audit", path() / "audit.1");
  program->signal(SIGHUP);
  program->wait_for_error("reloaded the configuration");
  client.call("a__pid");
  CAF_CHECK(wait_for("audit", "'pid'"));
}

CAF_TEST(a changed file adds a server and changes the limits under a running session) {
  configure(faulty("a"));
  mcp_client client{serve_http(), false};
  const auto before = client.call("a__pid").body;
  configure(faulty("a") + ',' + faulty("b"), ",'allowedOrigins':['https://app.example']");
  program->wait_for_error("b: connected");
  CHECK_JSON(client.ask("tools/list").body, "'b__echo'");
  client.headers += "Origin: https://app.example\r\n";
  CAF_CHECK_EQUAL(client.call("a__pid").body, before);
  write("mcp.json", "{");
  program->signal(SIGHUP);
  program->wait_for_error("keeping the old configuration");
  CAF_CHECK_EQUAL(client.call("a__pid").body, before);
}

CAF_TEST(a token that leaves the file loses its sessions and calls even if another line is wrong) {
  configure(faulty("a"));
  write("tokens", "kept\ngone name=eve\n");
  mcp_client kept{serve_http({"--token-file", "tokens"}), false, "/mcp",
                  "Authorization: Bearer kept\r\n"};
  mcp_client gone{port, false, "/mcp", "Authorization: Bearer gone\r\n"};
  gone.start("tools/call", "'name':'a__hang'");
  CAF_REQUIRE(wait_for("a", "'hang'"));
  write("tokens", "kept\nnew\nwrong line\n");
  CHECK_JSON(gone.wire.read_reply().body, "'error'");
  CAF_CHECK_EQUAL(gone.ask("ping").status, 401);
  CAF_CHECK_EQUAL(kept.ask("ping").status, 200);
  CAF_CHECK_EQUAL(mcp_client(port, false, "/mcp", "Authorization: Bearer new\r\n").greeting.status,
                  200);
  CAF_CHECK(wait_for(
      "audit",
      "'client':'eve','server':'a','method':'tools/call','tool':'hang','outcome':'cancelled'"));
  std::filesystem::remove(path() / "tokens");
  program->wait_for_error("with 0 tokens");
  CAF_CHECK_EQUAL(kept.ask("ping").status, 401);
  CAF_CHECK_EQUAL(mcp_client(port, true).ask("tools/list").status, 401);
}

CAF_TEST(HTTPS carries large messages both ways) {
  configure(faulty("a"));
  private_ca authority;
  const auto issued = authority.issue("DNS:localhost");
  serve_http({"--cert-file", issued + ".pem", "--key-file", issued + ".key"});
  wire_client plain{port};
  plain.request("GET", "/healthz");
  CAF_CHECK_EQUAL(plain.read_head().status, 0);
  wire_client secure{port, authority.file()};
  const std::string text(3'000'000, 'x');
  secure.request(
      "POST", "/mcp/a",
      "Content-Type: application/json\r\nMCP-Protocol-Version: 2026-07-28\r\nMcp-Method: "
      "tools/call\r\nMcp-Name: echo\r\n",
      modern_request("1", "tools/call", "'name':'echo','arguments':{'text':'" + text + "'}"));
  CAF_CHECK(at(secure.read_reply().body, "result/content/0/text") == text);
  CHECK_CONTAINS(
      run(serve_command({"--http", "127.0.0.1:0", "--cert-file", "none", "--key-file", "none"}))
          .err,
      "cannot use the certificate in none: No such file");
}

CAF_TEST(SIGTERM refuses new requests and lets running calls end) {
  configure(faulty("a", ",'--extras'"), ",'drainTimeoutMs':60000");
  mcp_client running{serve_http(), false, "/mcp", {}, "{'elicitation':{}}"};
  mcp_client late{port, false};
  wire_client answerer{port};
  answerer.request("GET", "/healthz");
  CAF_CHECK_EQUAL(answerer.read_reply().status, 200);
  running.start("tools/call", "'name':'a__ask','arguments':{'params':{}}");
  running.wire.read_head();
  const auto question = running.wire.next_event().value();
  program->signal(SIGTERM);
  CAF_CHECK(eventually([&] { return late.ask("ping").status == 503; }));
  CHECK_JSON(late.call("a__pid").body, "'delivery':'not_sent'");
  answerer.request("POST", "/mcp", running.headers,
                   client_answer(at(question, "id"), "{'action':'accept'}"));
  CHECK_CONTAINS(running.wire.next_event().value(), "accept");
  CAF_CHECK_EQUAL(program->wait().status, 0);
  CHECK_CONTAINS(read("a"), "end of input");
}

CAF_TEST(a call that outlasts the drain gets an error) {
  configure(faulty("a"), ",'drainTimeoutMs':50");
  mcp_client client{serve_http(), true};
  client.start("tools/call", "'name':'a__hang'");
  CAF_REQUIRE(wait_for("a", "'hang'"));
  program->signal(SIGTERM);
  CHECK_CONTAINS(client.wire.read_reply().body, "stopped before it had an answer");
  CAF_CHECK_EQUAL(program->wait().status, 0);
}

CAF_TEST(no text can break out of the label of a metric) {
  CAF_CHECK_EQUAL(troupe::protocol::metrics_writer::label("server", "a\"} 1\nb\\\x1b"),
                  R"(server="a\"} 1\\nb\\\\x1b")");
  configure(R"('a\"b':{'command':'/nowhere'})");
  serve_http();
  CAF_CHECK(eventually(
      [&] { return metric(R"(troupe_server_status{server='a\"b',status='failed'})") == "1"; }));
}

CAF_TEST(an audit line that cannot be written counts as dropped) {
  configure(faulty("a"));
  std::filesystem::create_symlink("/dev/full", path() / "audit");
  mcp_client(serve_http(), true).call("a__pid");
  CAF_CHECK(eventually([&] { return metric("troupe_audit_dropped_total") == "1"; }));
}

CAF_TEST_FIXTURE_SCOPE_END()
