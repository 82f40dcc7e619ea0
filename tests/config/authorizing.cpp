#include "config/edit.hpp"
#include "config/policy/trust.hpp"
#include "config/resolve.hpp"
#include "config/secrets/redact.hpp"
#include "config/values/oauth_fields.hpp"
#include "tests/config/fixture.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::configuration;

namespace {

struct access_fixture : config_fixture {
  server_config remote(const std::string& fields) const {
    return load_entry(R"({"url": "https://a.example/mcp", )" + fields + '}');
  }

  result<protocol::launch> filled(const std::string& fields, const string_map& outputs = {}) const {
    return resolve(remote(fields), {project, variables}, outputs);
  }

  string_map variables{{"TOKEN", "tok-1234"}, {"HTTPS_PROXY", "http://ann:hunter22@proxy:3128"}};
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(authorizing, access_fixture)

CAF_TEST(OAuth applies unless the entry has credentials of its own) {
  CAF_CHECK(value_of(filled(R"("headers": {"X-Team": "a"})")).oauth.applies);
  CAF_CHECK(!value_of(filled(R"("headers": {"authorization": "a"})")).oauth.applies);
  CAF_CHECK(!value_of(filled(R"("bearerTokenEnvVar": "TOKEN")")).oauth.applies);
  CAF_CHECK(value_of(filled(R"("bearerTokenEnvVar": "TOKEN", "auth": "oauth")")).oauth.applies);
}

CAF_TEST(a bearer variable replaces the header and must be set) {
  const auto launch =
      value_of(filled(R"("bearerTokenEnvVar": "TOKEN", "headers": {"authorization": "x"})"));
  CAF_CHECK_EQUAL(launch.headers, (string_map{{"Authorization", "Bearer tok-1234"}}));
  CAF_CHECK_EQUAL(redact("is tok-1234", launch.secrets), "is ***");
  CHECK_CONTAINS(failure_of(filled(R"("bearerTokenEnvVar": "NONE")")), "names NONE, which is not");
  CHECK_CONTAINS(failure_of(filled(R"("bearerTokenEnvVar": "ghp_0123456789ab")")), "names ***,");
}

CAF_TEST(the network policy comes from the environment and the entry) {
  const auto launch = value_of(filled(R"("caFile": "ca.pem")"));
  CAF_CHECK_EQUAL(launch.network.ca_file, project + "/ca.pem");
  CAF_CHECK_EQUAL(launch.network.https_proxy, variables.at("HTTPS_PROXY"));
  CAF_CHECK_EQUAL(redact("hunter22 at proxy:3128", launch.secrets), "*** at proxy:3128");
}

CAF_TEST(the secrets of a client may be commands and are masked) {
  const std::string fields = R"("oauth": {"clientId": "${WHO:-me}", "clientSecret": "!vault"})";
  CAF_CHECK_EQUAL(value_of(commands_needed(remote(fields), {project, variables})),
                  strings{"vault"});
  const auto launch = value_of(filled(fields, {{"vault", "s3cret\n"}}));
  CAF_CHECK_EQUAL(launch.oauth.config.client_id, "me");
  CAF_CHECK_EQUAL(launch.oauth.config.client_secret, "s3cret");
  CAF_CHECK_EQUAL(redact("s3cret", launch.secrets), "***");
  const auto literal = remote(R"("oauth": {"clientId": "me", "clientSecret": "s3cret"})");
  CAF_CHECK_EQUAL(masked(literal).oauth.client_secret, "***");
}

CAF_TEST(a wrong OAuth field fails its entry by name) {
  for (const auto& [fields, complaint] : string_map{
           {R"("auth": "basic")", R"(auth must be "oauth")"},
           {R"("oauth": {"grant": "password"})", "has a grant that must be"},
           {R"("oauth": {"grant": "client_credentials", "clientId": "a"})", "a \"clientSecret\""},
           {R"("oauth": {"grant": "enterprise", "clientId": "a", "assertion": "b"})",
            "idpTokenUrl"},
           {R"("oauth": {"clientSecret": "a"})", "needs a \"clientId\""},
           {R"("oauth": {"issuer": "example.com"})", "issuer that must be an http"},
           {R"("oauth": {"scope": "a\tb"})", "plain spaces"},
           {R"("oauth": {"callbackPort": 70000})", "callbackPort must be a port"},
           {R"("oauth": {"resource": "https://b.example"})", "only for a stdio server"},
           {R"("bearerTokenEnvVar": "Bearer abc")", "must be the name of a variable"}})
    CHECK_CONTAINS(remote(fields).problem, complaint);
  CHECK_CONTAINS(load_entry(R"({"command": "a", "auth": "oauth"})").problem, "needs \"resource\"");
}

CAF_TEST(the OAuth fields of Claude Code are read) {
  const auto file = dir.write(".mcp.json", R"({"s": {"type": "http", "url": "https://a.example",
      "oauth": {"clientId": "me", "callbackPort": 8765.0, "scopes": "read write"}}})");
  const auto oauth = value_of(load_file(file)).servers.at(0).oauth;
  CAF_CHECK(oauth == (oauth_config{.scope = "read write",
                                   .client_id = "me",
                                   .redirect_uri = "http://localhost:8765/callback"}));
}

CAF_TEST(every OAuth field is written back and makes trust lapse) {
  server_config entry{.name = "s", .command = "run", .use_oauth = true};
  for (const auto& each : oauth_values) {
    const auto before = fingerprint(entry);
    entry.oauth.*each.member = std::string{"https://a.example/"} + each.key;
    CAF_CHECK(fingerprint(entry) != before);
  }
  entry.oauth.grant = "enterprise";
  add_entry(at("new.json"), entry).value();
  CAF_CHECK(value_of(load_file(at("new.json"))).servers.at(0).oauth == entry.oauth);
}

CAF_TEST_FIXTURE_SCOPE_END()
