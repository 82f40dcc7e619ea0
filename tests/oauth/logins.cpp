#include "protocol/oauth/authorization.hpp"
#include "tests/oauth/fixture.hpp"
#include "tests/support/counter.hpp"
#include "tests/support/other_user.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace std::chrono_literals;

CAF_TEST_FIXTURE_SCOPE(login_tests, login_fixture)

CAF_TEST(a server that wants a login says how and works right after it) {
  CHECK_CONTAINS(call(), "needs_auth");
  CHECK_CONTAINS(call(), "troupe login far");
  CAF_CHECK(host().describe("far").get()->info.status == server_status::needs_auth);
  CAF_REQUIRE_EQUAL(log_in(), "ok");
  CHECK_CONTAINS(call(), "Bearer ");
  CAF_CHECK_EQUAL(issuer->last("authorize")["scope"], "read");
  CAF_CHECK_EQUAL(issuer->last("authorize")["resource"], issuer->mcp_url());
  CAF_CHECK_EQUAL(issuer->last("authorization_code")["resource"], issuer->mcp_url());
  CAF_CHECK(host().resolve("far", {.oauth = false}).get()->headers.empty());
}

CAF_TEST(the call after a second login has the new token and the client is reused) {
  log_in();
  const auto first = call();
  CAF_REQUIRE_EQUAL(log_in(), "ok");
  CAF_CHECK(call() != first);
  CAF_CHECK_EQUAL(call(), token());
  CAF_CHECK_EQUAL(issuer->count("register"), 1);
}

CAF_TEST(a token belongs to the URL and the client and never to the name) {
  log_in();
  const auto kept = token();
  setup.servers.push_back(entry());
  setup.servers.back().name = "alias";
  entry().url += "?team=other";
  restart();
  CAF_CHECK_EQUAL(call("alias"), kept);
  CAF_CHECK_EQUAL(token(), "");
  entry().url = issuer->mcp_url();
  entry().oauth.client_id = "app";
  restart();
  CAF_CHECK_EQUAL(token(), "");
}

CAF_TEST(a login or a logout by another host reaches a server that is waiting or connected) {
  CHECK_CONTAINS(call(), "needs_auth");
  counter connected;
  counter waiting;
  const auto watching = host().on_status([&](const server_info& info) {
    if (info.status == server_status::connected) connected.add();
    if (info.status == server_status::needs_auth && connected.count() > 0) waiting.add();
  });
  troupe::host other{setup, options};
  CAF_REQUIRE_EQUAL(told(other.login("far", agreeing()).get()), "ok");
  CAF_REQUIRE(connected.reaches(1));
  CAF_REQUIRE_EQUAL(told(other.logout("far").get()), "ok");
  CAF_CHECK(waiting.reaches(1));
}

CAF_TEST(a pasted redirect completes the login and a wrong one does not end it) {
  const auto [login, link] = begin_login();
  const auto redirect = issuer->approve(link);
  const auto callback = redirect.substr(0, redirect.find('?'));
  CHECK_CONTAINS(told(host().paste_redirect(link).get()), "usage");
  CHECK_CONTAINS(told(host().paste_redirect(callback + "?code=a&state=b").get()), "usage");
  CAF_CHECK_EQUAL(mock_issuer::visit(callback + "?error=access_denied&state=b"), 400);
  CAF_CHECK_EQUAL(mock_issuer::visit(callback + '?' + std::string(100'000, 'x')), 431);
  CAF_CHECK(!login.ready());
  CAF_CHECK_EQUAL(told(host().paste_redirect("  " + redirect + "\r\n").get()), "ok");
  CAF_CHECK_EQUAL(told(login.get()), "ok");
  CAF_CHECK_EQUAL(mock_issuer::visit(callback), 0);
}

CAF_TEST(a code from another issuer is never redeemed and that client is not reused) {
  log_in();
  const auto [login, link] = begin_login();
  CAF_CHECK_EQUAL(mock_issuer::visit(issuer->approve(link) + "%2F"), 400);
  CHECK_CONTAINS(told(login.get()), "denied");
  CAF_CHECK_EQUAL(issuer->count("authorization_code"), 1);
  CHECK_CONTAINS(call(), "Bearer ");
  log_in();
  CAF_CHECK_EQUAL(issuer->count("register"), 2);
}

CAF_TEST(logins share a link and one that is cancelled or late leaves the others) {
  const auto [first, link] = begin_login();
  const auto [second, same_link] = begin_login();
  CAF_CHECK_EQUAL(link, same_link);
  first.cancel();
  CHECK_CONTAINS(told(first.get()), "cancelled");
  CHECK_CONTAINS(told(host().login("far", {[](const auto&) {}, 1ms}).get()),
                 "not finished in 1 ms");
  CHECK_CONTAINS(told(host().login("far", {}).get()), "on_link");
  CAF_CHECK_EQUAL(mock_issuer::visit(issuer->approve(link)), 200);
  CAF_CHECK_EQUAL(told(second.get()), "ok");
  const auto abandoned = begin_login().first;
  restart();
  CHECK_CONTAINS(told(abandoned.get()), "cancelled");
}

CAF_TEST(metadata that must not be trusted ends a login before any link) {
  for (const auto& [patch, cause] :
       string_map{{R"({"issuer": "https://other.example"})", "names another issuer"},
                  {R"({"code_challenge_methods_supported": ["plain"]})", "PKCE"},
                  {R"({"authorization_endpoint": "javascript:alert"})", "no web page"},
                  {R"({"authorization_endpoint": "http://login.example/a"})", "not HTTPS"},
                  {R"({"registration_endpoint": null})", "oauth.clientId"}}) {
    issuer->change([&text = patch](conduct& rules) { rules.issuer_patch = text; });
    CHECK_CONTAINS(told(host().login("far", {}).get()), cause);
  }
  issuer->change(
      [](conduct& rules) { rules.resource_patch = R"({"resource": "https://a.example"})"; });
  CHECK_CONTAINS(log_in(), "about another resource");
}

CAF_TEST(another user of the machine cannot finish a login) {
  if (!other_user::is_possible()) return;
  const auto [login, link] = begin_login();
  const auto redirect = issuer->approve(link);
  {
    const other_user stranger;
    CAF_CHECK_EQUAL(mock_issuer::visit(redirect), 403);
  }
  CAF_CHECK_EQUAL(issuer->count("authorization_code"), 0);
  CAF_CHECK_EQUAL(mock_issuer::visit(redirect), 200);
  CAF_CHECK_EQUAL(told(login.get()), "ok");
}

CAF_TEST(a configured secret is not stored and goes to no other issuer) {
  entry().oauth = {.client_id = "app", .client_secret = "s3cret-of-app"};
  CAF_REQUIRE_EQUAL(log_in(), "ok");
  CAF_CHECK_EQUAL(issuer->count("register"), 0);
  CAF_CHECK(transports::database{*options.store}
                .run("SELECT 1 FROM credential WHERE record LIKE '%s3cret%'")
                .empty());
  const mock_issuer other;
  issuer->change([&](conduct& rules) {
    rules.resource_patch = R"({"authorization_servers": [")" + other.url() + "\"]}";
  });
  CHECK_CONTAINS(log_in(), "has moved from the authorization server");
  entry().oauth.issuer = issuer->url();
  restart();
  CHECK_CONTAINS(log_in(), "not the one in oauth.issuer");
}

CAF_TEST(the scope that a call lacked is asked for by the next login of any process) {
  log_in();
  issuer->change([](conduct& rules) { rules.call_scope = "write"; });
  CHECK_CONTAINS(call(), "needs a login with the scope write");
  CAF_CHECK_EQUAL(issuer->count("refresh_token"), 0);
  restart();
  log_in();
  CAF_CHECK_EQUAL(issuer->last("authorize")["scope"], "read write");
  CHECK_CONTAINS(call(), "Bearer ");
}

CAF_TEST(a challenge goes to the host and the call is sent again after its login) {
  options.on_auth_challenge = [this](const auth_challenge& asked, const responder<void>& respond) {
    if (asked.www_authenticate.find("insufficient_scope") != std::string::npos)
      host().login(asked.server, agreeing()).then(respond);
  };
  log_in();
  issuer->change([](conduct& rules) { rules.call_scope = "write"; });
  CHECK_CONTAINS(call(), "Bearer ");
  issuer->change([](conduct& rules) {
    rules.call_scope = "admin";
    rules.challenges_in_result = true;
  });
  CHECK_CONTAINS(call(), "Bearer ");
  CAF_CHECK_EQUAL(issuer->last("authorize")["scope"], "read write admin");
  CAF_CHECK_EQUAL(issuer->count("authorize"), 3);
}

CAF_TEST(a logout revokes the login and the next call has no token) {
  log_in();
  call();
  CAF_CHECK_EQUAL(told(host().logout("far").get()), "ok");
  CHECK_CONTAINS(call(), "needs_auth");
  CAF_CHECK_EQUAL(issuer->last("revoke")["token_type_hint"], "refresh_token");
  CAF_CHECK_EQUAL(told(host().logout("far").get()), "ok");
  CAF_CHECK_EQUAL(issuer->count("revoke"), 1);
}

CAF_TEST(a stdio server gets the token that its entry names) {
  setup.servers.push_back({.name = "local",
                           .command = TROUPE_BIN_DIR "/faulty-server",
                           .use_oauth = true,
                           .oauth = {.resource = issuer->mcp_url()}});
  const auto its_token = [this] {
    return text_of(
        host().main_scope().call(tool_id{"local", "env"}, {{"name", "OAUTH_ACCESS_TOKEN"}}).get());
  };
  CHECK_CONTAINS(its_token(), "troupe login local");
  CAF_REQUIRE_EQUAL(log_in("local"), "ok");
  CAF_CHECK_EQUAL("Bearer " + its_token(), token());
}

CAF_TEST(a login that cannot be stored says so and lasts as long as the host) {
  options.store = dir.write("other.db", "this is no database, and is left as it is");
  CHECK_CONTAINS(log_in(), "cannot be used");
  CHECK_CONTAINS(call(), "Bearer ");
}

CAF_TEST_FIXTURE_SCOPE_END()
