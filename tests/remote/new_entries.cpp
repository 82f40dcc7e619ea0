// A host answers a remote server's 401 with a new entry.

#include "tests/remote/remote_host.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct rotating_host : remote_host {
  std::atomic<int> asked{0};

  /// The host answers each challenge with another key: `Bearer 1`, `Bearer 2` and so on.
  void start_in(const char* era) {
    host.reset();
    asked = 0;
    entry().headers = {{"Authorization", "Bearer 0"}};
    options.renew_entry = [this](auth_challenge seen, const responder<server_config>& give) {
      seen.entry.headers["Authorization"] = "Bearer " + std::to_string(++asked);
      give(seen.entry);
    };
    start({{"era", era}, {"tokens", {"Bearer 0"}}});
    mock->seen("stream", 1);
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(new_entry_tests, rotating_host)

CAF_TEST(a call whose key has expired is sent again with the new one) {
  for (const auto* era : {"legacy", "modern"}) {
    start_in(era);
    mock->order("set", {{"tokens", {"Bearer 1"}}});
    CAF_CHECK_EQUAL(call("write"), "hi");
    CAF_CHECK_EQUAL(mock->count("tools/call"), 2U);
    CAF_CHECK_EQUAL(call("write"), "hi");
    CAF_CHECK_EQUAL(asked.load(), 1);
  }
}

CAF_TEST(a call in flight finishes with the old key) {
  start_in("modern");
  const auto slow = begin("slow");
  mock->seen("tools/call", 1);
  mock->order("set", {{"tokens", {"Bearer 1"}}});
  CAF_CHECK_EQUAL(call("write"), "hi");
  mock->order("release");
  CAF_CHECK_EQUAL(outcome_of(slow), "at last");
}

CAF_TEST(a call that is refused again fails and the host is not asked twice) {
  for (const int status : {401, 403}) {
    start_in("modern");
    mock->order("set", {{"tokens", {"Bearer 0", "Bearer 1", "Bearer 2"}}});
    mock->fault("tools/call",
                {{"status", status}, {"times", 9}, {"headers", {{"WWW-Authenticate", "Bearer"}}}});
    CAF_CHECK_EQUAL(call("write"), "denied not_sent");
    CAF_CHECK_EQUAL(mock->count("tools/call"), 2U);
    CAF_CHECK_EQUAL(asked.load(), 1);
  }
}

CAF_TEST(a 403 without a challenge is not about the key) {
  start_in("modern");
  mock->fault("tools/call", {{"status", 403}});
  CAF_CHECK_EQUAL(call("write"), "denied not_sent");
  CAF_CHECK_EQUAL(asked.load(), 0);
}

CAF_TEST_FIXTURE_SCOPE_END()
