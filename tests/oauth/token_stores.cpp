// A host keeps the tokens itself.

#include <algorithm>
#include <filesystem>

#include "tests/oauth/fixture.hpp"
#include "tests/support/counter.hpp"
#include "tests/support/memory_store.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct keychain_fixture : login_fixture {
  std::shared_ptr<memory_store> keychain = std::make_shared<memory_store>();

  keychain_fixture() { options.token_store = keychain; }

  /// Whether the keychain has the token of this `Authorization`.
  bool keeps(const std::string& header) const {
    return std::ranges::any_of(keychain->all(), [&](const auto& item) {
      return item.second.find(header.substr(header.find(' ') + 1)) != std::string::npos;
    });
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(token_store_tests, keychain_fixture)

CAF_TEST(a login lives in the token store of the host and none of it reaches a file) {
  CAF_REQUIRE_EQUAL(log_in(), "ok");
  const auto first = call();
  issuer->drop_access_tokens();
  const auto second = call();
  CAF_CHECK(keeps(second) && !keeps(first));
  restart();
  CAF_CHECK_EQUAL(call(), second);
  restart();
  CAF_CHECK(transports::database{*options.store}.run("SELECT * FROM credential").empty());
  for (const auto& file : std::filesystem::recursive_directory_iterator{dir.path()})
    if (file.is_regular_file())
      CAF_CHECK_EQUAL(dir.read(file.path()).find(second.substr(7)), std::string::npos);
  for (const auto& [key, value] : keychain->all()) {
    CAF_CHECK_EQUAL(key.find("127.0.0.1"), std::string::npos);
    CAF_CHECK(json::accept(value));
  }
  CAF_CHECK_EQUAL(told(host().logout("far").get()), "ok");
  CAF_CHECK(keychain->all().empty());
}

CAF_TEST(hosts that share a token store and have no lock file make one refresh) {
  options.store = "";
  log_in();
  const troupe::host other{setup, options};
  const auto call_other = [&] {
    return other.main_scope().call(tool_id{"far", "whoami"}, json::object());
  };
  CAF_CHECK_EQUAL(call(), text_of(call_other().get()));
  issuer->drop_access_tokens();
  issuer->hold("refresh_token");
  const auto mine = begin_call();
  CAF_REQUIRE(issuer->sees("refresh_token", 1));
  const auto requests = issuer->count("mcp");
  const auto theirs = call_other();
  CAF_REQUIRE(issuer->sees("mcp", requests + 1));
  // Work on the same pools, so that the other host has had its turn to refresh.
  for (int round = 0; round < 20; ++round) other.resolve("far").get();
  issuer->release();
  CHECK_CONTAINS(text_of(mine.get()), "Bearer ");
  CAF_CHECK_EQUAL(text_of(theirs.get()), text_of(mine.get()));
  CAF_CHECK_EQUAL(issuer->count("refresh_token"), 1);
}

CAF_TEST(a token store that throws is named and the login is still there afterwards) {
  log_in();
  const auto before = call();
  restart();
  keychain->throws_on_read = true;
  CHECK_CONTAINS(call(), "token_store could not be read: the keychain is locked");
  keychain->throws_on_read = false;
  CAF_CHECK_EQUAL(call(), before);
}

CAF_TEST(a login that cannot be saved fails with the cause) {
  keychain->fails_to_write = true;
  CHECK_CONTAINS(log_in(), "token_store could not be written: the keychain is full");
}

CAF_TEST(a refreshed token that cannot be saved is logged and used and saved later) {
  counter warned;
  options.logger = [&](const log_record& record) {
    if (record.message.find("the keychain is full") != std::string::npos) warned.add();
  };
  log_in();
  call();
  keychain->fails_to_write = true;
  issuer->drop_access_tokens();
  const auto renewed = call();
  CHECK_CONTAINS(renewed, "Bearer ");
  CAF_CHECK(warned.reaches(1));
  CAF_CHECK(!keeps(renewed));
  keychain->fails_to_write = false;
  restart();
  CAF_CHECK(keeps(renewed));
}

CAF_TEST_FIXTURE_SCOPE_END()
