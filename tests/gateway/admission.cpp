// Who gets in: the gateway's own user, or the holders of tokens that nobody else could have read.

#include <sys/stat.h>

#include <csignal>

#include <troupe/gateway.hpp>

#include "protocol/text/digest.hpp"
#include "tests/gateway/support/served.hpp"
#include "tests/support/network.hpp"
#include "tests/support/other_user.hpp"

using namespace troupe::test;

namespace {

struct admitting : served {
  admitting() { configure(faulty("a")); }

  outcome token(std::vector<std::string> words) const {
    auto line = serve_command({"--token-file", "tokens"});
    line.argv[1] = "token";
    line.argv.insert(line.argv.end(), words.begin(), words.end());
    return run(line);
  }

  std::string add(std::vector<std::string> words) const {
    words.insert(words.begin(), {"add", "--json"});
    return at(token(std::move(words)).out, "token");
  }

  int status_for(const std::string& secret) const {
    return mcp_client{port, false, "/mcp", "Authorization: Bearer " + secret + "\r\n"}
        .greeting.status;
  }

  void set_modes(mode_t folder, mode_t file) const {
    CAF_REQUIRE(chmod(path().c_str(), folder) == 0 &&
                chmod((path() / "tokens").c_str(), file) == 0);
  }

  /// What `serve` says about the token file before it gives up; empty if it listens.
  std::string objection() const {
    process started{serve_command({"--http", "127.0.0.1:0", "--token-file", "tokens"})};
    const auto said = started.wait_for_error("\n");
    return said.starts_with("Serving") ? "" : said;
  }
};

std::string digest_word(const std::string& secret) {
  return "sha256:" + troupe::protocol::sha256_hex(secret);
}

}  // namespace

CAF_TEST_FIXTURE_SCOPE(admission_tests, admitting)

CAF_TEST(without tokens only the same user id gets in) {
  mcp_client own{serve_http(), false};
  CAF_CHECK_EQUAL(own.call("a__pid").status, 200);
  if (!other_user::is_possible()) return;
  const other_user stranger;
  const auto refused = mcp_client{port, true}.call("a__echo", "{'text':'intruding'}");
  CAF_CHECK_EQUAL(refused.status, 403);
  CHECK_CONTAINS(refused.body, "--token-file");
  CAF_CHECK_EQUAL(own.post(legacy_request("9", "ping")).status, 403);
  CAF_CHECK_EQUAL(metric("troupe_sessions"), "");
  wire_client probe{port};
  probe.request("GET", "/healthz");
  CAF_CHECK_EQUAL(probe.read_reply().status, 200);
}

CAF_TEST(a connection that is closed before it is accepted does not pass for the user) {
  mcp_client own{serve_http(), false};
  const auto made = path() / "made";
  program->signal(SIGSTOP);
  {
    const other_user stranger;
    wire_client{port}.request(
        "POST", "/mcp", own.headers,
        legacy_request(
            "9", "tools/call",
            mcp_client::call_members("a__write", "{'text':'x','file':'" + made.string() + "'}")));
  }
  program->signal(SIGCONT);
  CAF_CHECK(eventually([&] { return metric("troupe_http_responses_total{status='403'}") == "1"; }));
  CAF_CHECK(!std::filesystem::exists(made));
}

CAF_TEST(a token admits another user id) {
  const auto secret = add({"ada"});
  serve_http({"--token-file", "tokens"});
  const other_user stranger;
  CAF_CHECK_EQUAL(status_for(secret), 200);
}

CAF_TEST(plain tokens are refused only if other users can really read them) {
  write("tokens", "hush\n");
  set_modes(0755, 0644);
  CHECK_CONTAINS(objection(), "other users can read the tokens in this file; run `chmod 600`");
  set_modes(0755, 0600);
  CAF_CHECK_EQUAL(objection(), "");
  set_modes(0700, 0644);
  CAF_CHECK_EQUAL(objection(), "");
  if (!other_user::is_possible()) return;
  // Root is alone in its group, and the group of `nobody` has that user.
  set_modes(0755, 0640);
  CAF_CHECK_EQUAL(objection(), "");
  CAF_REQUIRE(chown((path() / "tokens").c_str(), 0, other_user::nobody) == 0);
  CHECK_CONTAINS(objection(), "other users can read");
}

CAF_TEST(digests may be read by others but not written) {
  write("tokens", digest_word("hush") + '\n');
  set_modes(0755, 0646);
  CHECK_CONTAINS(objection(), "other users can change this file");
  set_modes(0757, 0644);
  CHECK_CONTAINS(objection(), "other users can change this file");
  set_modes(0755, 0644);
  serve_http({"--token-file", "tokens"});
  CAF_CHECK_EQUAL(status_for("hush"), 200);
  CAF_CHECK_EQUAL(status_for(digest_word("hush")), 401);

  write("tokens", digest_word("hush") + "\nexposed\n");
  program->wait_for_error("other users can read");
  program->wait_for_error("with 1 token");
  CAF_CHECK_EQUAL(status_for("exposed"), 401);
  CAF_CHECK_EQUAL(status_for("hush"), 200);
}

CAF_TEST(a digest that is malformed or of nothing or of an earlier token is refused) {
  write("tokens", "sha256:abc\n");
  CHECK_CONTAINS(objection(), "tokens:1: a digest is");
  write("tokens", digest_word("") + '\n');
  CHECK_CONTAINS(objection(), "empty token");
  write("tokens", "hush\n" + digest_word("hush") + '\n');
  CHECK_CONTAINS(objection(), "tokens:2: this token is on an earlier line");
}

CAF_TEST(the token command keeps the file of a running gateway) {
  const std::string by_hand = "# The team\r\nold name=eve # hers";
  write("tokens", by_hand);
  serve_http({"--token-file", "tokens"});
  const auto ada = add({"ada", "--allow", "a__echo", "--chat"});
  CAF_CHECK_EQUAL(read("tokens"),
                  by_hand + '\n' + digest_word(ada) + " name=ada allow=a__echo chat\n");
  CAF_CHECK(eventually([&] { return status_for(ada) == 200; }));

  const auto before = read("tokens");
  CHECK_CONTAINS(token({"add", "ada"}).err, "--same-person");
  for (const char* name : {"two words", "x\nopen", ""})
    CAF_CHECK_EQUAL(token({"add", name}).status, 2);
  for (const char* allow : {"a__x chat", "a", ""})
    CAF_CHECK_EQUAL(token({"add", "bob", "--allow", allow}).status, 2);
  CAF_CHECK_EQUAL(token({"remove", "bob"}).status, 2);
  CAF_CHECK_EQUAL(read("tokens"), before);

  const auto next = add({"ada", "--same-person"});
  const auto listed = token({"list", "--json"}).out;
  CAF_CHECK_EQUAL(at(listed, "tokens/0/stored") + at(listed, "tokens/1/allow/0"), "plaina__echo");
  CAF_CHECK(lacks(listed + token({"list"}).out, "old"));
  CAF_CHECK_EQUAL(token({"remove", at(listed, "tokens/1/id")}).status, 0);
  CAF_CHECK(eventually([&] { return status_for(ada) == 401 && status_for(next) == 200; }));
  CAF_CHECK_EQUAL(token({"remove", "ada"}).status, 0);
  CAF_CHECK_EQUAL(read("tokens"), by_hand + '\n');
}

CAF_TEST(a new token file is private) {
  add({"ada"});
  CAF_CHECK(std::filesystem::status(path() / "tokens").permissions() ==
            std::filesystem::perms{0600});
}

CAF_TEST(a token without a name never gets the name of another) {
  write("tokens", "first\nsecond\n");
  serve_http({"--token-file", "tokens"});
  auto ask = [&, calls = std::size_t{0}](const std::string& secret) mutable {
    mcp_client{port, true, "/mcp", "Authorization: Bearer " + secret + "\r\n"}.call("a__pid");
    CAF_REQUIRE(wait_for("audit", "\n", ++calls));
    const auto audit = read("audit");
    return at(audit.substr(audit.rfind("{\"time")), "client");
  };
  const auto first = ask("first");
  const auto second = ask("second");
  CAF_CHECK_NOT_EQUAL(first, second);
  write("tokens", "second\n");
  program->wait_for_error("with 1 token");
  CAF_CHECK_EQUAL(ask("second"), second);
}

CAF_TEST(a token that gets another name loses the sessions of the old one) {
  write("tokens", "hush name=ada\n");
  mcp_client ada{serve_http({"--token-file", "tokens"}), false, "/mcp",
                 "Authorization: Bearer hush\r\n"};
  write("tokens", "hush name=bob\n");
  CAF_CHECK(eventually([&] { return ada.ask("ping").status == 404; }));
}

CAF_TEST(beyond loopback tokens need a certificate or consent to plain HTTP) {
  add({"ada"});
  const auto first_words = [&](std::vector<std::string> more) {
    more.insert(more.end(), {"--http", "0.0.0.0:0", "--token-file", "tokens"});
    auto line = serve_command(more);
    line.argv.insert(line.argv.begin(),
                     {TROUPE_SOURCE_DIR "/tests/engines/loopback_only.sh", "--or-fail"});
    return process{line}.wait_for_error("\n");
  };
  CHECK_CONTAINS(first_words({}), "give --cert-file and --key-file, or --plain-http");
  CHECK_CONTAINS(first_words({"--plain-http"}), "Serving MCP at http://0.0.0.0:");
  private_ca authority;
  const auto issued = authority.issue("DNS:localhost");
  CHECK_CONTAINS(first_words({"--cert-file", issued + ".pem", "--key-file", issued + ".key"}),
                 "Serving MCP at https://0.0.0.0:");
}

CAF_TEST(a program gives a gateway a secret or a digest but not both) {
  troupe::gateway gateway{troupe::local_server{{.name = "own"}}};
  const auto digest = troupe::protocol::sha256_hex("hush");
  const auto listen = [&](const troupe::access_token& key) {
    return gateway.listen("127.0.0.1:0", {.tokens = std::vector{key}});
  };
  CAF_CHECK(!listen({.secret = "hush", .digest = digest}) && !listen({.digest = "hush"}));
  const auto url = listen({.digest = digest}).value();
  port = std::stoi(url.substr(url.rfind(':') + 1));
  CAF_CHECK_EQUAL(status_for("hush"), 200);
  CAF_CHECK_EQUAL(status_for(digest), 401);
}

CAF_TEST_FIXTURE_SCOPE_END()
