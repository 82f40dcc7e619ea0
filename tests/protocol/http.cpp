#include <rapidcheck.h>

#include "protocol/http/mirror.hpp"
#include "protocol/http/network.hpp"
#include "protocol/http/refusal.hpp"
#include "protocol/http/response_message_splitter.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::protocol;

namespace {

/// The messages, then the last id and the retry time.
std::string events_in(std::string_view stream, std::size_t piece = 1 << 20) {
  response_message_splitter framer{true, {.message_bytes = 100}};
  for (std::size_t at = 0; at < stream.size(); at += piece) framer.feed(stream.substr(at, piece));
  framer.finish();
  std::string seen;
  for (const auto& each : framer.take_frames())
    seen.append(each.text.empty() ? each.detail : each.text.text()).append("|");
  return seen + framer.endpoint().value_or("") + '|' + framer.events().last_id().value_or("-") +
         '|' + std::to_string(framer.events().retry().value_or(milliseconds{-1}).count());
}

std::string url_text(const result<url>& address) {
  return address ? address->text() : "refused";
}

std::string proxy_of(const std::string& target, const std::string& no_proxy) {
  const auto proxy = proxy_for(*parse_url(target), {"plain:1", "http://a:b@secure:2/", no_proxy});
  const auto& chosen = proxy.value();
  return chosen ? chosen->host : "direct";
}

}  // namespace

CAF_TEST(events are read with any line ending and in any pieces) {
  const std::string stream =
      "\xEF\xBB\xBFretry: 250\n: comment\nid: 1\ndata\n\n"
      "data: /in\revent: endpoint\r\r"
      "event: ping\ndata: {\"id\":9,\"result\":{}}\n\n"
      "retry: soon\r\ndata:{\"id\":1,\r\ndata: \"result\":{}}\r\nid: 2\r\n\r\n"
      "id: 3\ndata: {\"id\":2,\"result\":{}}\n";
  for (std::size_t piece = 1; piece <= stream.size(); ++piece)
    CAF_REQUIRE_EQUAL(events_in(stream, piece), R"({"id":1, "result":{}}||2|250)");
  CAF_CHECK_EQUAL(events_in("event: ping\ndata: x\n\ndata: /in\nevent: endpoint\n\n"), "/in|-|-1");
}

CAF_TEST(an event over the limit is lost alone) {
  const auto large = R"(data: { "id": 1, "result": { "a": ")" + std::string(200, 'x') + "\"}}\n\n";
  CAF_CHECK_EQUAL(events_in(large + "data: {\"id\":2,\"result\":{}}\n\n", 7),
                  R"(100 bytes a message|{"id":2,"result":{}}||-|-1)");
}

CAF_TEST(how a stream is cut into pieces never matters) {
  CAF_CHECK(rc::check([] {
    const auto words = *rc::gen::container<std::vector<std::string>>(
        rc::gen::element<std::string>("data", "id", "retry", "event", "endpoint", ":", " ", "\n",
                                      "\r", "7", "\n\n", R"({"id":1,"result":{}})"));
    std::string stream;
    for (const auto& word : words) stream += word;
    RC_ASSERT(events_in(stream, *rc::gen::inRange<std::size_t>(1, 9)) == events_in(stream));
  }));
}

CAF_TEST(URLs are read and resolved) {
  CAF_CHECK_EQUAL(url_text(parse_url("HTTPS://u:p@Example.COM:443?a b#top")),
                  "https://example.com/?a%20b");
  CAF_CHECK_EQUAL(url_text(parse_url("http://[::1]:80/x")), "http://[::1]/x");
  for (const auto* bad : {"example.com", "ftp://a/", "http://", "http://a:0x/", "http://a:70000/"})
    CAF_CHECK_EQUAL(url_text(parse_url(bad)), "refused");
  const auto base = *parse_url("https://a.test/b/c?d");
  for (const auto& [reference, target] : {std::pair{"e?f", "https://a.test/b/e?f"},
                                          {"../e", "https://a.test/e"},
                                          {"?g", "https://a.test/b/c?g"},
                                          {"//h.test", "https://h.test/"}})
    CAF_CHECK_EQUAL(url_text(resolve_url(base, reference)), target);
}

CAF_TEST(a proxy is chosen by scheme and skipped as no_proxy says) {
  CAF_CHECK_EQUAL(proxy_of("http://a.test/", ""), "plain");
  CAF_CHECK_EQUAL(proxy_of("http://localhost/", ""), "direct");
  for (const auto* list : {"*", "a.test", "x, .A.test", "*.a.test", "b.a.test:443"})
    CAF_CHECK_EQUAL(proxy_of("https://b.a.test/", list), "direct");
  for (const auto* list : {"ba.test", "b.a.test:80", "c.b.a.test"})
    CAF_CHECK_EQUAL(proxy_of("https://b.a.test/", list), "secure");
  CAF_CHECK_EQUAL(proxy_of("https://192.0.2.9/", "192.0.2.0/28"), "direct");
  CAF_CHECK_EQUAL(proxy_of("https://192.0.2.19/", "192.0.2.0/28"), "secure");
  CAF_CHECK(!proxy_for(*parse_url("http://a.test/"), {"socks5://p:1"}));
}

CAF_TEST(a redirect never leads from TLS to none or from afar to this machine) {
  const auto from = *parse_url("https://a.test/mcp");
  CAF_CHECK_EQUAL(url_text(follow_redirect(from, true, 302, "/x", 0)), "https://a.test/x");
  CAF_CHECK_EQUAL(url_text(follow_redirect(from, false, 307, "http://a.test/", 0)), "refused");
  CAF_CHECK_EQUAL(url_text(follow_redirect(from, false, 307, "https://localhost/", 0)), "refused");
}

CAF_TEST(any header value comes back as it was) {
  CAF_CHECK_EQUAL(encode_header_value("plain text"), "plain text");
  CAF_CHECK_EQUAL(encode_header_value("=?base64?eA==?="), "=?base64?PT9iYXNlNjQ/ZUE9PT89?=");
  CAF_CHECK(rc::check([](const std::string& value) {
    const auto encoded = encode_header_value(value);
    RC_ASSERT(encoded.find_first_of("\r\n") == std::string::npos);
    RC_ASSERT(decode_header_value(encoded).value() == value);
  }));
}

CAF_TEST(only a refusal that proves that nothing ran leads to a resend) {
  using kind = http_refusal::kind;
  const auto judge = [](bool modern, int status, const std::string& id, int code,
                        const std::string& words) {
    const auto body = R"({"jsonrpc":"2.0","id":)" + id + R"(,"error":{"code":)" +
                      std::to_string(code) + R"(,"message":")" + words + "\"}}";
    return classify_response({7, modern, false, !modern}, {status, "application/json", body}).what;
  };
  CAF_CHECK(judge(false, 400, "null", -32000, "Server not initialized") == kind::session_expired);
  CAF_CHECK(judge(false, 400, "7", -32000, "No valid session ID") == kind::session_expired);
  CAF_CHECK(judge(false, 400, "7", -32602, "Bad session id argument") == kind::rpc_error);
  CAF_CHECK(judge(false, 404, "7", -32601, "No such method") == kind::rpc_error);
  CAF_CHECK(judge(false, 404, "7", -32603, "No such record") == kind::rpc_error);
  CAF_CHECK(judge(false, 404, "7", -32001, "Session not found") == kind::session_expired);
  CAF_CHECK(judge(false, 500, "null", -32000, "Session not found") == kind::failed);
  CAF_CHECK(judge(true, 400, R"("server-error")", -32600, "Bad") == kind::other_era);
  CAF_CHECK(judge(true, 400, "7", -32000, "No valid session ID") == kind::other_era);
  CAF_CHECK(judge(true, 400, "7", -32000, "Bad") == kind::rpc_error);
  CAF_CHECK(judge(true, 404, "null", -32000, "Session not found") == kind::failed);
}
