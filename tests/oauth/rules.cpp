// What takes no I/O. The addresses here are only judged, never dialled.

#include "protocol/oauth/authorization.hpp"
#include "protocol/oauth/crypto.hpp"
#include "protocol/oauth/token.hpp"
#include "protocol/text/base64.hpp"
#include "tests/oauth/fixture.hpp"
#include "tests/support/process.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace std::chrono_literals;

namespace {

protocol::url url_of(std::string_view text) {
  return protocol::parse_url(text).value();
}

oauth::ssrf_policy reach_of(std::string_view server, std::string_view peer) {
  oauth::ssrf_policy made;
  made.trust(url_of(server));
  made.note_contact(url_of(server), protocol::parse_address(peer).value());
  return made;
}

oauth::token_record record_for(const std::string& answer) {
  oauth::token_record record;
  record.adopt(oauth::read_object(answer), 0ms);
  return oauth::token_record::from_text(record.text());
}

}  // namespace

CAF_TEST(only the bearer challenge of a header counts) {
  const auto seen = oauth::parse_challenge(
      R"(Negotiate abc==, Basic realm="a, scope=\"x\"", scope=y, bearer Scope = "a  b a", )"
      R"(error=insufficient_scope,resource_metadata="https://a.example/\m", DPoP scope="z")");
  CAF_CHECK_EQUAL(seen.scope, "a b");
  CAF_CHECK(seen.wants_more_scope());
  CAF_CHECK_EQUAL(seen.resource_metadata, "https://a.example/m");
  for (const auto* odd : {"", "=", "Bearer scope=", "Bearer scope=\"\\", ",,= =\""})
    CAF_CHECK(oauth::parse_challenge(odd).error.empty());
}

CAF_TEST(dpop is used only for a server that offers nothing else) {
  CAF_CHECK(oauth::parse_challenge(R"(DPoP algs="ES256", scope="z")").wants_dpop);
  CAF_CHECK_EQUAL(oauth::parse_challenge(R"(DPoP algs="ES256", scope="z")").scope, "z");
  for (const auto* header : {"Bearer", "Bearer, DPoP algs=ES256", "DPoP algs=ES256, Bearer", ""})
    CAF_CHECK(!oauth::parse_challenge(header).wants_dpop);
}

CAF_TEST(google alone is asked for offline access unless the entry says otherwise) {
  const auto fields = [](const char* endpoint, const string_map& more) {
    return oauth::redirect_fields(
        oauth::authorization_request{.more = more}.link(protocol::parse_url(endpoint).value()));
  };
  constexpr auto google = "https://accounts.google.com/o/oauth2/v2/auth";
  CAF_CHECK_EQUAL(oauth::form_value(fields(google, {}), "access_type"), "offline");
  CAF_CHECK_EQUAL(oauth::form_value(fields(google, {}), "prompt"), "consent");
  CAF_CHECK_EQUAL(oauth::form_value(fields(google, {{"prompt", "none"}}), "prompt"), "none");
  CAF_CHECK_EQUAL(oauth::form_value(fields("https://a.example/", {}), "access_type"), "");
}

CAF_TEST(a server on the internet cannot aim requests further in) {
  const auto ssrf = reach_of("https://mcp.example/a", "203.0.113.9");
  CAF_CHECK_EQUAL(told(ssrf.check(url_of("https://login.example"), true)), "ok");
  for (const auto* target :
       {"http://login.example", "http://mcp.example", "http://localhost:1", "https://a.localhost",
        "https://127.0.0.2", "https://[::1]", "https://10.1.2.3", "https://172.31.0.1",
        "https://[fd12::1]", "https://[::ffff:192.168.0.1]", "https://[64:ff9b::a00:1]",
        "https://0.0.0.0", "https://2130706433", "https://0x7f.1", "https://127.1."})
    CHECK_CONTAINS(told(ssrf.check(url_of(target), false)), "denied");
  CHECK_CONTAINS(told(ssrf.check_address(url_of("https://login.example"),
                                         protocol::parse_address("10.0.0.1").value())),
                 "private network");
}

CAF_TEST(a server may name its own kind of network but never a reserved address) {
  const auto inside = reach_of("http://mcp.corp/a", "10.0.0.9");
  CAF_CHECK(inside.check(url_of("https://192.168.1.1"), true).has_value());
  CAF_CHECK(inside.check(url_of("http://mcp.corp/b"), false).has_value());
  CAF_CHECK(!inside.check(url_of("http://mcp.corp/token"), true));
  CAF_CHECK(!inside.check(url_of("http://localhost"), false));
  const auto local = reach_of("http://localhost:3000", "127.0.0.1");
  CAF_CHECK(local.check(url_of("http://127.0.0.1:9000"), true).has_value());
  for (const auto* target : {"https://169.254.0.1", "https://[fe80::1]", "https://224.0.0.1"})
    CHECK_CONTAINS(told(local.check(url_of(target), false)), "reserved");
}

CAF_TEST(metadata counts for its own resource and the paths below it) {
  const auto fits = [](const std::string& resource) {
    return oauth::read_resource_metadata(oauth::read_object(R"({"resource":")" + resource + "\"}"),
                                         url_of("https://a.example/team/mcp?x=1"))
        .has_value();
  };
  for (const auto* good :
       {"https://a.example", "https://A.example:443/team/", "https://a.example/team/mcp"})
    CAF_CHECK(fits(good));
  for (const auto* bad : {"", "http://a.example", "https://a.example:1", "https://a.example/te",
                          "https://a.example/team/mcp/more", "https://a.example.org/team/mcp"})
    CAF_CHECK(!fits(bad));
  CAF_CHECK(oauth::same_issuer("https://a.example/", "https://a.example"));
  CAF_CHECK(!oauth::same_issuer("https://a.example/t/", "https://a.example/t"));
}

CAF_TEST(the scope is the configured one or the challenge or all that is offered) {
  const oauth::resource_metadata offered{.scopes = "a b offline_access"};
  const oauth::issuer_metadata refreshing{.scopes = {"offline_access"}};
  CAF_CHECK_EQUAL(oauth::choose_scope({}, {}, "old", offered, {}), "a b");
  CAF_CHECK_EQUAL(oauth::choose_scope({}, {.scope = "c"}, "", offered, refreshing),
                  "c offline_access");
  CAF_CHECK_EQUAL(oauth::choose_scope({.scope = "d"}, {.scope = "c"}, "old", offered, {}), "d");
  CAF_CHECK_EQUAL(oauth::choose_scope({}, {.further_scope = "e"}, "old", offered, {}), "old e");
  CAF_CHECK_EQUAL(oauth::choose_scope({}, {}, "", {}, refreshing), "");
}

CAF_TEST(a short token is renewed after half its life and one without an end never) {
  const auto times = [](const std::string& lifetime) {
    return record_for(R"({"access_token":"a","refresh_token":"r","expires_in":)" + lifetime + '}')
        .bearer(false)
        .times;
  };
  CAF_CHECK(times("60").renew_at == 30s);
  CAF_CHECK(times(R"("3600")").renew_at == 55min);
  for (const auto* endless : {"null", "0", "-5", "1e300", R"("soon")"})
    CAF_CHECK(!times(endless).renew_at && !times(endless).expires_at);
}

CAF_TEST(a token that could not be a header is refused) {
  for (const auto* answer : {"{}", R"({"access_token":"a\r\nX: y"})", R"({"access_token":7})",
                             R"({"access_token":"a","token_type":"DPoP"})"})
    CAF_CHECK(!oauth::check_token_answer(oauth::read_object(answer)));
  CAF_CHECK_EQUAL(oauth::read_issuer_answer(200, R"({"error":"bad_refresh_token"})", {}).refusal,
                  "bad_refresh_token");
  CHECK_CONTAINS(oauth::read_issuer_answer(200, "<html>", {}).failure.value().message, "no JSON");
}

CAF_TEST(a rejected client ends a login only if it cannot be mended) {
  const oauth_config with_document{.client_metadata_url = "https://app.example/client.json"};
  CAF_CHECK(oauth::ends_login("invalid_client", {"registered"}, with_document));
  CAF_CHECK(
      !oauth::ends_login("invalid_client", {with_document.client_metadata_url}, with_document));
}

CAF_TEST(assertions about different people never share a token) {
  const auto slot = [](const std::string& claims) {
    return oauth::login_slot({.grant = "enterprise",
                              .client_id = "app",
                              .assertion = "e30." + protocol::base64url(claims) + ".sig"});
  };
  CAF_CHECK_EQUAL(slot(R"({"sub":"ann","exp":1})"), slot(R"({"sub":"ann","exp":22})"));
  CAF_CHECK(slot(R"({"sub":"ann"})") != slot(R"({"sub":"bob"})"));
}

CAF_TEST(the PKCE challenge is that of RFC 7636) {
  CAF_CHECK_EQUAL(oauth::pkce_challenge("dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"),
                  "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM");
}

CAF_TEST(each kind of key signs a JWT that Node verifies) {
  const auto node = [](const std::string& script, const std::string& first,
                       const std::string& second) {
    const std::string program = TROUPE_SOURCE_DIR "/.cache/node/bin/node";
    return run({{program, "-p", script, "--", first, second}}).out;
  };
  for (const auto& [algorithm, kind] : string_map{{"RS256", "rsa"},
                                                  {"EdDSA", "ed25519"},
                                                  {"ES256", "P-256"},
                                                  {"ES384", "P-384"},
                                                  {"ES512", "P-521"}}) {
    const auto key = node(R"(const kind = process.argv[1];
      crypto.generateKeyPairSync(kind[0] == "P" ? "ec" : kind, {modulusLength: 2048, namedCurve: kind})
        .privateKey.export({type: "pkcs8", format: "pem"}))",
                          kind, "");
    CAF_CHECK_EQUAL(node(R"(const [, jwt, key] = process.argv, [head, body, proof] = jwt.split(".");
      const {alg} = JSON.parse(Buffer.from(head, "base64url"));
      crypto.verify(alg == "EdDSA" ? null : "sha" + alg.slice(2), Buffer.from(head + "." + body),
                    {key, dsaEncoding: "ieee-p1363"}, Buffer.from(proof, "base64url")) && alg)",
                         oauth::sign_jwt("{}", key).value(), key),
                    algorithm + '\n');
  }
  CHECK_CONTAINS(told(oauth::sign_jwt("{}", "key.pem")), "oauth.privateKey is not");
}
