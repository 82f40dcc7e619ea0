// OAuth requests on the wire: TLS, proxies, bad answers and peers that hang.

#include <arpa/inet.h>
#include <dlfcn.h>
#include <netdb.h>
#include <poll.h>

#include <thread>

#include "tests/oauth/fixture.hpp"
#include "tests/support/counter.hpp"
#include "tests/support/network.hpp"
#include "transports/oauth/discovery.hpp"
#include "transports/os/sockets.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace std::chrono_literals;

namespace {

counter hung_look_ups;
counter freed_look_ups;

/// A loopback port that accepts only when it is told to.
class bare_peer {
 public:
  bare_peer() {
    address_.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address_;
    CAF_REQUIRE(bind(socket_.get(), place(), size) == 0 && listen(socket_.get(), 0) == 0 &&
                getsockname(socket_.get(), place(), &size) == 0);
  }

  std::string port() const { return std::to_string(ntohs(address_.sin_port)); }

  bool has_caller(milliseconds within) const {
    pollfd watched{socket_.get(), POLLIN, 0};
    return poll(&watched, 1, static_cast<int>(within.count())) == 1;
  }

  /// Takes the one place in its queue, so that the next to connect hangs.
  void fill() { CAF_REQUIRE_EQUAL(connect(filler_.get(), place(), sizeof address_), 0); }

  void answer(const std::string& bytes) const {
    if (!has_caller(patience)) return;
    const transports::unique_fd caller{accept(socket_.get(), nullptr, nullptr)};
    send(caller.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    shutdown(caller.get(), SHUT_WR);
    for (char byte = 0; recv(caller.get(), &byte, 1, 0) > 0;) continue;
  }

 private:
  sockaddr* place() { return reinterpret_cast<sockaddr*>(&address_); }

  transports::unique_fd socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  transports::unique_fd filler_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  sockaddr_in address_{AF_INET};
};

struct web_fixture : login_fixture {
  void serve_tls(private_ca& authority, const std::string& name, const std::string& names,
                 int days = 2) {
    restart();
    entry().url = issuer.emplace(authority.issue(names, days), name).mcp_url();
    entry().ca_file = authority.file();
  }

  result<oauth::http_response> fetch(const std::string& target, const std::string& method = "GET") {
    return oauth::guarded_http_client{server, cancellation.get_token()}.fetch(
        protocol::parse_url(target).value(), {method}, oauth::sensitivity::secrets);
  }

  result<oauth::http_response> fetch_answer(const std::string& bytes,
                                            const std::string& method = "GET") {
    const std::jthread answering{[&] { peer.answer(bytes); }};
    return fetch("http://127.0.0.1:" + peer.port(), method);
  }

  protocol::launch server{.url = "http://localhost", .oauth = {.header_bytes = 65536}};
  std::stop_source cancellation;
  bare_peer peer;
};

}  // namespace

/// Stands in for the name server, which these tests must not ask.
extern "C" int getaddrinfo(const char* name, const char* service, const addrinfo* wanted,
                           addrinfo** found) {
  const std::string_view asked{name != nullptr ? name : ""};
  if (asked == "hangs.test") {
    hung_look_ups.add();
    return freed_look_ups.reaches(1) ? EAI_AGAIN : EAI_FAIL;
  }
  const auto real = reinterpret_cast<decltype(&getaddrinfo)>(dlsym(RTLD_NEXT, "getaddrinfo"));
  return real(asked == "inside.test" ? "127.0.0.1" : name, service, wanted, found);
}

CAF_TEST_FIXTURE_SCOPE(web_tests, web_fixture)

CAF_TEST(a login and a refresh work over TLS with a private authority whose faults are named) {
  private_ca authority;
  serve_tls(authority, "localhost", "DNS:localhost");
  CAF_REQUIRE_EQUAL(log_in(), "ok");
  age(2h);
  CHECK_CONTAINS(call(), "Bearer ");
  CAF_CHECK_EQUAL(issuer->count("refresh_token"), 1);
  entry().ca_file.clear();
  restart();
  CHECK_CONTAINS(log_in(), "not from a trusted authority");
  serve_tls(authority, "localhost", "DNS:localhost", -1);
  CHECK_CONTAINS(log_in(), "its certificate has expired");
  serve_tls(authority, "localhost", "DNS:elsewhere.test");
  CHECK_CONTAINS(log_in(), "for another name");
}

CAF_TEST(a login and a refresh go through a real proxy) {
  private_ca authority;
  const real_proxy proxy;
  setup.environment.value()["https_proxy"] = proxy.url();
  serve_tls(authority, proxied_host, std::string{"DNS:"} + proxied_host);
  CAF_REQUIRE_EQUAL(log_in(), "ok");
  CAF_CHECK(proxy.has_logged("CONNECT " + issuer->url().substr(8)));
  age(2h);
  setup.environment.value()["https_proxy"] = proxy.url("ada:wrong");
  restart();
  CHECK_CONTAINS(token(), "the proxy answered HTTP 40");
  setup.environment.value()["https_proxy"] = proxy.url();
  restart();
  CHECK_CONTAINS(token(), "Bearer ");
}

CAF_TEST(a name that leads inside is refused before anything is sent) {
  server.url = "https://mcp.example";
  CHECK_CONTAINS(told(fetch("https://inside.test:" + peer.port())), "on this machine while");
  CAF_CHECK(!peer.has_caller(0ms));
}

CAF_TEST(metadata at an address that is refused does not hide that in the usual place) {
  const auto address = protocol::parse_url("http://127.0.0.1:" + peer.port()).value();
  const std::jthread answering{[&] {
    peer.answer(
        "HTTP/1.1 401 No\r\nWWW-Authenticate: Bearer resource_metadata=http://a.example\r\n\r\n");
    peer.answer("HTTP/1.1 200 OK\r\n\r\n{\"resource\": \"" + address.text() +
                R"(", "authorization_servers": [")" + issuer->url() + "\"]}");
  }};
  oauth::guarded_http_client web{server, cancellation.get_token()};
  CAF_CHECK_EQUAL(oauth::discover(web, server, address, {})->issuer.issuer, issuer->url());
}

CAF_TEST(metadata that cannot be reached does not hide that in the usual place) {
  const reserved_port dead;

  const auto own = protocol::parse_url("http://127.0.0.1:" + peer.port()).value();
  const std::jthread answering{[&] {
    peer.answer(
        "HTTP/1.1 401 No\r\nWWW-Authenticate: Bearer resource_metadata=\"http://127.0.0.1:" +
        dead.number() + "\"\r\n\r\n");
    peer.answer("HTTP/1.1 200 OK\r\n\r\n{\"resource\": \"" + own.text() +
                R"(", "authorization_servers": [")" + issuer->url() + "\"]}");
  }};
  oauth::guarded_http_client web{server, cancellation.get_token()};
  CAF_CHECK_EQUAL(oauth::discover(web, server, own, {})->issuer.issuer, issuer->url());
}

CAF_TEST(the challenge of another origin does not choose the issuer) {
  const auto own = protocol::parse_url("http://127.0.0.1:" + peer.port()).value();
  issuer->change([&](conduct& rules) {
    rules.resource_patch = json{{"resource", own.text()}}.dump();
  });
  const std::jthread answering{[&] {
    peer.answer("HTTP/1.1 307 Moved\r\nLocation: " + issuer->mcp_url() + "\r\n\r\n");
    for (int candidate = 0; candidate < 3; ++candidate) peer.answer("HTTP/1.1 404 No\r\n\r\n");
  }};
  oauth::guarded_http_client web{server, cancellation.get_token()};
  CHECK_CONTAINS(told(oauth::discover(web, server, own, {})), "offers no OAuth login");
}

CAF_TEST(a secret in the path of a URL is kept out of the error of a login) {
  const reserved_port dead;
  entry().syntax = value_syntax::troupe;
  entry().url = "http://127.0.0.1:" + dead.number() + "/${API_KEY}/mcp";
  setup.environment = string_map{{"API_KEY", "k3y-0123456789"}};
  const auto message = log_in();
  CHECK_CONTAINS(message, "could not reach");
  CAF_CHECK_EQUAL(message.find("k3y-"), std::string::npos);
}

CAF_TEST(credentials follow no redirect to another origin) {
  const auto moved = "HTTP/1.1 307 Moved\r\nLocation: " + issuer->url() + "/revoke\r\n\r\n";
  CHECK_CONTAINS(told(fetch_answer(moved, "POST")), "which gets no credentials");
  CAF_CHECK_EQUAL(issuer->count("revoke"), 0);
}

CAF_TEST(a header with a line break is not sent) {
  const auto refused = oauth::guarded_http_client{server, cancellation.get_token()}.fetch(
      protocol::parse_url(issuer->url() + "/revoke").value(), {"POST", {{"X", "a\r\nY: b"}}},
      oauth::sensitivity::secrets);
  CHECK_CONTAINS(told(refused), "has a line break");
  CAF_CHECK_EQUAL(issuer->count("revoke"), 0);
}

CAF_TEST(answers are bounded and bad ones are named) {
  const std::string ok = "HTTP/1.1 200 OK\r\n";
  const auto answer =
      fetch_answer("HTTP/1.1 103 Hints\r\nA: b\r\n\r\n" + ok +
                   "X: a%20b~p~\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n");
  CAF_CHECK_EQUAL(answer->body, "{}");
  CAF_CHECK_EQUAL(protocol::header_value(answer->headers, "x"), "a%20b~p~");
  CHECK_CONTAINS(told(fetch_answer(ok + std::string(70'000, 'h'))), "limit of 64 KiB");
  CHECK_CONTAINS(told(fetch_answer(ok + "\r\n" + std::string((1 << 20) + 1, 'b'))),
                 "limit of 1 MiB");
  CHECK_CONTAINS(told(fetch_answer("HTTP/1.1 200 " + std::string(60'000, 's') + "\r\n\r\n")),
                 "not HTTP");
  CHECK_CONTAINS(told(fetch_answer("SSH-2.0-OpenSSH\r\n\r\n")), "not HTTP");
  CHECK_CONTAINS(told(fetch_answer(ok + "Content-Length: 9\r\n\r\n{}")), "cut short");
  CHECK_CONTAINS(told(fetch_answer("")), "hung up");
  CHECK_CONTAINS(told(fetch("http://127.0.0.1:" + reserved_port{}.number())), "Connection refused");
}

CAF_TEST(idle connections to the port of a login do not shut the browser out) {
  const auto [login, link] = begin_login();
  const auto redirect = issuer->approve(link);
  const auto becomes = [](const transports::unique_fd& socket, short event) {
    pollfd watched{socket.get(), event, 0};
    return poll(&watched, 1, static_cast<int>(milliseconds{patience}.count())) == 1;
  };
  std::vector<transports::unique_fd> idle(17);
  for (auto& each : idle) {
    each = transports::begin_connect(protocol::parse_address("127.0.0.1").value(),
                                     protocol::parse_url(redirect)->port);
    CAF_REQUIRE(becomes(each, POLLOUT));
  }
  char byte = 0;
  CAF_CHECK(becomes(idle.front(), POLLIN) && recv(idle.front().get(), &byte, 1, 0) == 0);
  CAF_CHECK_EQUAL(mock_issuer::visit(redirect), 200);
  CAF_CHECK_EQUAL(told(login.get()), "ok");
}

CAF_TEST(connecting ends at its timeout and when it is cancelled) {
  peer.fill();
  server.oauth.connect_timeout = 20ms;
  CHECK_CONTAINS(told(fetch("http://127.0.0.1:" + peer.port())), "no answer in 20 ms");
  server.oauth.connect_timeout = {};
  const std::jthread cancelling{[this] { cancellation.request_stop(); }};
  CHECK_CONTAINS(told(fetch("http://127.0.0.1:" + peer.port())), "cancelled");
}

CAF_TEST(a look up or a handshake that hangs holds up neither another login nor the end) {
  setup.settings.connect_timeout = {};
  setup.servers.push_back(
      {.name = "nameless", .transport = transport_kind::http, .url = "https://hangs.test"});
  setup.servers.push_back({.name = "mute",
                           .transport = transport_kind::http,
                           .url = "https://127.0.0.1:" + peer.port()});
  const auto nameless = host().login("nameless", {});
  const auto mute = host().login("mute", {});
  CAF_REQUIRE(hung_look_ups.reaches(1) && peer.has_caller(patience));
  CAF_CHECK_EQUAL(log_in(), "ok");
  const deadline limit{patience / 2};
  restart();
  CAF_CHECK(limit.left_ms() > 0);
  CHECK_CONTAINS(told(nameless.get()), "cancelled");
  CHECK_CONTAINS(told(mute.get()), "cancelled");
  freed_look_ups.add();
}

CAF_TEST_FIXTURE_SCOPE_END()
