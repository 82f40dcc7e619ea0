// What a remote connection does when its credentials are refused, without OAuth.

#include "tests/remote/remote_host.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct guarded_host : remote_host {
  /// The token is what the file `token` holds, and each run of the command adds a line to `runs`.
  void start_with_command(const char* era = "modern") {
    entry().syntax = value_syntax::troupe;
    entry().headers = {{"Authorization", "!echo >>runs; cat token"}};
    dir.write("token", "Bearer first");
    start({{"era", era}, {"tokens", {"Bearer first"}}});
    mock->seen("stream", 1);
  }

  void challenge_next_calls(int times) {
    const json result{{"isError", true},
                      {"content", {{{"type", "text"}, {"text", "log in"}}}},
                      {"_meta", {{"mcp/www_authenticate", {"Bearer scope=\"more\""}}}}};
    mock->fault("tools/call", {{"status", 200},
                               {"times", times},
                               {"body", R"({"id":$ID,"result":)" + result.dump() + '}'}});
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(refusal_tests, guarded_host)

CAF_TEST(a refusal runs the command once for all calls and spares those in flight) {
  start_with_command();
  const auto slow = begin("slow");
  mock->seen("tools/call", 1);
  dir.write("token", "Bearer second");
  mock->order("set", {{"tokens", {"Bearer second"}}});
  const std::vector calls{begin("write"), begin("write"), begin("write")};
  for (const auto& one : calls) CAF_CHECK_EQUAL(outcome_of(one), "hi");
  CAF_CHECK_EQUAL(dir.read("runs"), "\n\n");
  mock->order("release");
  CAF_CHECK_EQUAL(outcome_of(slow), "at last");
  CAF_CHECK_EQUAL(upsets.load(), 0);
}

CAF_TEST(a call is sent only twice to a server that refuses every token) {
  start_with_command();
  mock->order("set", {{"tokens", json::array()}});
  const auto refused = begin("write");
  CAF_CHECK_EQUAL(outcome_of(refused), "denied not_sent");
  CAF_CHECK_EQUAL(refused.get().error().message.find("first"), std::string::npos);
  CAF_CHECK_EQUAL(mock->count("tools/call"), 2U);
}

CAF_TEST(a stream comes back after a renewal that failed at first) {
  start_with_command("legacy");
  std::filesystem::remove(dir.path() / "token");
  mock->order("set", {{"tokens", {"Bearer second"}}});
  mock->order("end_streams");
  mock->seen("GET", 3);
  dir.write("token", "Bearer second");
  CAF_CHECK_EQUAL(mock->seen("stream", 2).size(), 2U);
}

CAF_TEST(a 403 fails only its own call) {
  start();
  mock->fault("tools/call", {{"status", 403}});
  CAF_CHECK_EQUAL(call("write"), "denied not_sent");
  CAF_CHECK_EQUAL(call("write"), "hi");
  CAF_CHECK_EQUAL(upsets.load(), 0);
}

CAF_TEST(a 401 means a login unless the entry has a token of its own) {
  serve({{"tokens", {"Bearer right"}}});
  CHECK_CONTAINS(connect(), "troupe login far");
  CAF_CHECK(info().status == server_status::needs_auth);
  entry().headers = {{"Authorization", "Bearer wrong"}};
  CHECK_CONTAINS(connect(), "401");
  CAF_CHECK(info().status == server_status::failed);
  CAF_CHECK_EQUAL(mock->count("server/discover"), 2U);
}

CAF_TEST(a challenge in a result goes to the host and the call is sent once more) {
  std::vector<std::string> challenges;
  options.on_auth_challenge = [&](const auth_challenge& seen, const responder<void>& done) {
    challenges.push_back(seen.server + ' ' + seen.www_authenticate);
    dir.write("token", "Bearer second");
    done({});
  };
  start_with_command();
  mock->order("set", {{"tokens", {"Bearer first", "Bearer second"}}});
  challenge_next_calls(1);
  CAF_CHECK_EQUAL(call("write"), "hi");
  CAF_CHECK_EQUAL(challenges, std::vector<std::string>{"far Bearer scope=\"more\""});
  CAF_CHECK_EQUAL(mock->seen("tools/call")[1]["headers"]["authorization"], "Bearer second");
  challenge_next_calls(5);
  CAF_CHECK_EQUAL(call("write"), "log in");
  CAF_CHECK_EQUAL(mock->count("tools/call"), 4U);
}

CAF_TEST(without a handler or after its refusal the caller gets the result) {
  for (int round = 0; round < 2; ++round) {
    host.reset();
    start();
    challenge_next_calls(1);
    CAF_CHECK_EQUAL(call("write"), "log in");
    CAF_CHECK_EQUAL(mock->count("tools/call"), 1U);
    options.on_auth_challenge = [](const auth_challenge&, const responder<void>& done) {
      done(error{errc::cancelled, "not now"});
    };
  }
}

CAF_TEST_FIXTURE_SCOPE_END()
