// A 403 renews a command's credentials as a 401 does.

#include "tests/remote/remote_host.hpp"

using namespace troupe;
using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(forbidden_tests, remote_host)

CAF_TEST(a 403 runs the command again and the call is sent once more with its output) {
  entry().syntax = value_syntax::troupe;
  entry().headers = {{"Authorization", "!cat token"}};
  dir.write("token", "Bearer first");
  start({{"era", "modern"}});
  dir.write("token", "Bearer second");
  mock->fault("tools/call", {{"status", 403}});
  CAF_CHECK_EQUAL(call("write"), "hi");
  const auto calls = mock->seen("tools/call");
  CAF_REQUIRE_EQUAL(calls.size(), 2U);
  CAF_CHECK_EQUAL(calls[0]["headers"]["authorization"], "Bearer first");
  CAF_CHECK_EQUAL(calls[1]["headers"]["authorization"], "Bearer second");

  mock->fault("tools/call", {{"status", 403}, {"times", 100}});
  dir.write("token", "Bearer third");
  CAF_CHECK_EQUAL(call("write"), "denied not_sent");
  CAF_CHECK_EQUAL(mock->count("tools/call"), 4U);
}

CAF_TEST_FIXTURE_SCOPE_END()
