#include "tests/oauth/fixture.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace std::chrono_literals;

namespace {

struct refresh_fixture : login_fixture {
  int refreshes() const { return issuer->count("refresh_token"); }

  void fail_tokens(int status, const std::string& code = {}) {
    issuer->change([&](conduct& rules) {
      rules.token_status = status;
      rules.token_error = code;
    });
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(refresh_tests, refresh_fixture)

CAF_TEST(a token is refreshed five minutes before it expires) {
  log_in();
  const auto first = token();
  age(50min);
  CAF_CHECK_EQUAL(token(), first);
  age(5min + 1s);
  CAF_CHECK(token() != first);
  CAF_CHECK_EQUAL(call(), token());
  CAF_CHECK_EQUAL(refreshes(), 1);
  CAF_CHECK_EQUAL(issuer->last("refresh_token")["resource"], issuer->mcp_url());
}

CAF_TEST(a live connection takes a new token before the old one is refused) {
  issuer->change([](conduct& rules) { rules.lifetime = 1; });
  log_in();
  const auto first = call();
  auto latest = first;
  for (const deadline limit{patience}; latest == first && limit.left_ms() > 0;) latest = call();
  CHECK_CONTAINS(latest, "Bearer ");
  CAF_CHECK(latest != first);
}

CAF_TEST(calls and servers that are refused together share one refresh even with no store) {
  options.store = "";
  setup.servers.push_back(entry());
  setup.servers.back().name = "alias";
  log_in();
  const auto first = call();
  call("alias");
  issuer->drop_access_tokens();
  std::vector<pending<tool_result>> calls;
  calls.reserve(20);
  while (calls.size() < 20) calls.push_back(begin_call(calls.size() % 2 == 0 ? "far" : "alias"));
  for (const auto& each : calls) CHECK_CONTAINS(text_of(each.get()), "Bearer ");
  CAF_CHECK(call() != first);
  CAF_CHECK_EQUAL(refreshes(), 1);
  CAF_CHECK(std::filesystem::is_empty(dir.path()));
}

CAF_TEST(a failure that may pass keeps the login and shows no token) {
  log_in();
  const auto first = token();
  fail_tokens(503, "invalid_grant");
  age(56min);
  CAF_CHECK_EQUAL(token(), first);
  age(5min);
  CHECK_CONTAINS(token(), "unreachable");
  CHECK_CONTAINS(token(), "HTTP 503 (invalid_grant: for ***)");
  fail_tokens(400, "invalid_request");
  CHECK_CONTAINS(token(), "troupe login far");
  fail_tokens(404);
  CHECK_CONTAINS(token(), "troupe login far");
  fail_tokens(0);
  CHECK_CONTAINS(call(), "Bearer ");
}

CAF_TEST(a token that could not be stored outlives the rejection of its predecessor) {
  log_in();
  const auto first = token();
  age(2h);
  transports::database other{options.store.value_or("")};
  other.run(
      "CREATE TRIGGER no_room BEFORE INSERT ON credential BEGIN SELECT RAISE(FAIL, 'full'); END");
  const auto second = token();
  CAF_REQUIRE(second.starts_with("Bearer ") && second != first);
  other.run(
      "UPDATE credential SET record = json_set(record, '$.accessToken', '', '$.refreshToken', '')"
      " WHERE slot LIKE 'login%'");
  other.run("DROP TRIGGER no_room");
  restart();
  CAF_CHECK_EQUAL(token(), second);
}

CAF_TEST(a store that cannot be read for a while is not taken for one without a login) {
  setup.settings.reconnect.ladder = {10ms};
  log_in();
  const auto first = call();
  transports::database other{options.store.value_or("")};
  other.run("ALTER TABLE credential RENAME TO away");
  CAF_CHECK_EQUAL(token(), first);
  // Its refresh token may have been spent by another process.
  issuer->drop_access_tokens();
  CHECK_CONTAINS(call(), "its login could not be read");
  restart();
  CHECK_CONTAINS(call(), "unreachable: server \"far\": its login could not be read: the store");
  CAF_CHECK_EQUAL(refreshes(), 0);
  other.run("ALTER TABLE away RENAME TO credential");
  CHECK_CONTAINS(call(), "Bearer ");
}

CAF_TEST(the secret of a login goes to no issuer that the store cannot vouch for) {
  entry().oauth = {.client_id = "app", .client_secret = "s3cret-of-app"};
  CAF_CHECK_EQUAL(log_in(), "ok");
  transports::database{options.store.value_or("")}.run("DROP TABLE credential");
  CHECK_CONTAINS(log_in(), "its login could not be read");
  CAF_CHECK_EQUAL(issuer->count("authorization_code"), 1);
}

CAF_TEST(client credentials work without a store that can be read) {
  log_in();
  transports::database{options.store.value_or("")}.run("DROP TABLE credential");
  entry().oauth = {
      .grant = "client_credentials", .client_id = "app", .client_secret = "s3cret-of-app"};
  restart();
  CHECK_CONTAINS(call(), "Bearer ");
}

CAF_TEST(a definite rejection ends the login and is not asked again) {
  log_in();
  call();
  issuer->drop_access_tokens();
  issuer->drop_refresh_tokens();
  CHECK_CONTAINS(call(), "needs_auth");
  restart();
  CHECK_CONTAINS(call(), "needs_auth");
  CAF_CHECK_EQUAL(refreshes(), 1);
}

CAF_TEST(a rejection does not clear what another process has stored meanwhile) {
  log_in();
  age(2h);
  issuer->hold("refresh_token");
  const auto filled = host().resolve("far");
  CAF_REQUIRE(issuer->sees("refresh_token", 1));
  transports::database{*options.store}.run(
      "UPDATE credential SET record = json_remove(json_set(record, '$.accessToken', 'theirs'),"
      " '$.expiresAt') WHERE slot LIKE 'login%'");
  issuer->drop_refresh_tokens();
  issuer->release();
  CAF_CHECK_EQUAL(filled.get()->headers.at("Authorization"), "Bearer theirs");
  CAF_CHECK_EQUAL(token(), "Bearer theirs");
}

CAF_TEST(an expired token without a refresh token needs a login) {
  issuer->change([](conduct& rules) { rules.gives_refresh_tokens = false; });
  log_in();
  age(59min);
  CHECK_CONTAINS(token(), "Bearer ");
  age(2min);
  CHECK_CONTAINS(call(), "needs_auth");
}

CAF_TEST(a slow early refresh holds nobody up and is stored though its host is going) {
  log_in();
  const auto first = token();
  age(56min);
  issuer->hold("refresh_token");
  CAF_CHECK_EQUAL(token(), first);
  CAF_REQUIRE(issuer->sees("refresh_token", 1));
  CAF_CHECK_EQUAL(told(host().shutdown().get()), "ok");
  issuer->release();
  restart();
  CAF_CHECK(token() != first);
  CHECK_CONTAINS(call(), "Bearer ");
  CAF_CHECK_EQUAL(refreshes(), 1);
}

CAF_TEST(a plain 403 costs one refresh and is then denied) {
  log_in();
  issuer->change([](conduct& rules) { rules.forbids_calls = true; });
  CHECK_CONTAINS(call(), "denied: server \"far\": refused access (HTTP 403)");
  CAF_CHECK_EQUAL(refreshes(), 1);
}

CAF_TEST(credentials of the entry itself that are refused fail the server) {
  entry().headers = {{"Authorization", "Bearer wrong"}};
  CHECK_CONTAINS(call(), "denied");
  CAF_CHECK(host().describe("far").get()->info.status == server_status::failed);
  CHECK_CONTAINS(log_in(), "has credentials of its own");
  entry().use_oauth = true;
  restart();
  CHECK_CONTAINS(call(), "needs_auth");
  log_in();
  CAF_CHECK_EQUAL(call(), token());
}

CAF_TEST(a refusal runs the command again once) {
  log_in();
  const auto good = token();
  entry().syntax = value_syntax::troupe;
  entry().headers = {{"Authorization", "!echo >>runs; cat token; cp next token"}};
  dir.write("token", "Bearer stale");
  dir.write("next", good);
  restart();
  CAF_CHECK_EQUAL(call(), good);
  CAF_CHECK_EQUAL(dir.read("runs"), "\n\n");
  issuer->drop_access_tokens();
  CHECK_CONTAINS(call(), "denied");
  CAF_CHECK_EQUAL(dir.read("runs"), "\n\n\n");
}

CAF_TEST(client credentials need no login and are renewed and widened as needed) {
  entry().oauth = {.grant = "client_credentials", .client_id = "app", .client_secret = "wrong-one"};
  CHECK_CONTAINS(call(), "denied");
  entry().oauth.client_secret = "s3cret-of-app";
  restart();
  const auto first = call();
  CHECK_CONTAINS(first, "Bearer ");
  restart();
  CAF_CHECK_EQUAL(call(), first);
  issuer->drop_access_tokens();
  CHECK_CONTAINS(call(), "Bearer ");
  issuer->change([](conduct& rules) { rules.call_scope = "write"; });
  CHECK_CONTAINS(call(), "Bearer ");
  CAF_CHECK_EQUAL(issuer->last("client_credentials")["scope"], "read write");
  CAF_CHECK_EQUAL(issuer->count("client_credentials"), 4);
}

CAF_TEST_FIXTURE_SCOPE_END()
