// Real TLS and a real proxy.

#include "tests/remote/remote_host.hpp"
#include "tests/support/network.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct tls_host : remote_host {
  private_ca authority;

  void serve_tls(const std::string& name, const std::string& names, int days = 2) {
    serve({{"tls", authority.issue(names, days)}});
    entry().url = "https://" + name + ':' + mock->port() + "/mcp";
    entry().ca_file = authority.file();
  }

  void set_variable(const std::string& name, const std::string& value) {
    setup.environment.value()[name] = value;
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(tls_tests, tls_host)

CAF_TEST(a private authority is trusted by name and by address) {
  for (const auto* name : {"localhost", "127.0.0.1"}) {
    host.reset();
    serve_tls(name, "DNS:localhost,IP:127.0.0.1");
    CAF_REQUIRE_EQUAL(connect(), "connected");
    const std::string large(1 << 20, 'z');
    CAF_CHECK(outcome_of(begin("echo", {{"text", large}})) == large);
  }
}

CAF_TEST(each fault of a certificate is named and nothing is sent) {
  serve_tls("localhost", "DNS:localhost", -1);
  CHECK_CONTAINS(connect(), "its certificate has expired");
  serve_tls("localhost", "DNS:elsewhere.test");
  CHECK_CONTAINS(connect(), "for another name, not for localhost");
  serve_tls("localhost", "DNS:localhost");
  entry().ca_file.clear();
  CHECK_CONTAINS(connect(), "not from a trusted authority");
  entry().ca_file = "missing.pem";
  CHECK_CONTAINS(connect(), "missing.pem cannot be read");
  CAF_CHECK_EQUAL(mock->count("server/discover"), 0U);

  entry().ca_file.clear();
  set_variable("SSL_CERT_FILE", authority.file());
  CAF_CHECK_EQUAL(connect(), "connected");
}

CAF_TEST(a port without TLS is named as such) {
  serve();
  entry().url.insert(4, "s");
  CHECK_CONTAINS(connect(), "does not speak TLS");
}

CAF_TEST(a write that is cut off under TLS is seen once) {
  serve_tls("localhost", "DNS:localhost");
  CAF_REQUIRE_EQUAL(connect(), "connected");
  mock->fault("tools/call", {{"cut", true}});
  CAF_CHECK_EQUAL(call("write"), "connection_lost may_have_run");
  CAF_CHECK_EQUAL(mock->count("tools/call"), 1U);
}

CAF_TEST(TLS goes through a proxy and is still verified) {
  const real_proxy proxy;
  set_variable("https_proxy", proxy.url());
  serve_tls(proxied_host, std::string{"DNS:"} + proxied_host);
  CAF_REQUIRE_EQUAL(connect(), "connected");
  CAF_CHECK_EQUAL(call("echo"), "hi");
  CAF_CHECK(proxy.has_logged(std::string{"CONNECT "} + proxied_host + ':' + mock->port()));

  set_variable("https_proxy", proxy.url("ada:wrong"));
  const auto refusal = connect();
  CHECK_CONTAINS(refusal, "the proxy answered HTTP 40");
  CAF_CHECK_EQUAL(refusal.find("wrong"), std::string::npos);
  set_variable("NO_PROXY", std::string{"example.test, "} + proxied_host);
  CAF_CHECK_EQUAL(connect(), "connected");

  host.reset();
  set_variable("NO_PROXY", "");
  set_variable("https_proxy", proxy.url());
  serve_tls(proxied_host, "DNS:elsewhere.test");
  CHECK_CONTAINS(connect(), "for another name");
}

CAF_TEST(plain HTTP goes through a proxy) {
  const real_proxy proxy;
  set_variable("http_proxy", proxy.url());
  serve();
  entry().url = std::string{"http://"} + proxied_host + ':' + mock->port() + "/mcp";
  CAF_REQUIRE_EQUAL(connect(), "connected");
  // The proxy closes each connection without saying so, which must not cost the next write.
  for (int round = 0; round < 100; ++round) CAF_REQUIRE_EQUAL(call("write"), "hi");
  CHECK_CONTAINS(mock->seen("tools/call")[0]["headers"].value("via", ""), "tinyproxy");
}

CAF_TEST(a handshake that hangs holds up neither a cancellation nor shutdown) {
  setup.settings.connect_timeout = setup.settings.startup_timeout.emplace(0);
  serve({{"mute", true}});
  entry().url.insert(4, "s");
  host.emplace(setup, options);
  const auto waiting = begin("write");
  mock->seen("connection", 1);
  waiting.cancel();
  CAF_CHECK_EQUAL(outcome_of(waiting), "cancelled not_sent");
  CAF_CHECK(host->disconnect("far").get().has_value());
  const auto again = host->connect("far");
  mock->seen("connection", 2);
  CAF_CHECK(host->shutdown().get().has_value());
}

CAF_TEST(a handshake that hangs times out by its name) {
  setup.settings.connect_timeout = milliseconds{1};
  serve({{"mute", true}});
  entry().url.insert(4, "s");
  CHECK_CONTAINS(connect(), "timed out after 1 ms");
}

CAF_TEST_FIXTURE_SCOPE_END()
